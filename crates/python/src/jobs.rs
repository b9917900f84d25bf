//! Long calls. They run on a thread pool while the caller waits without the GIL, and looks for Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use echoform::Interrupt;
use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;

/// How often a waiting caller looks for signals.
const POLL: Duration = Duration::from_millis(50);
/// The most multiplications that a call may take on the caller's own thread: a tenth of a second or so.
const BRIEF: f64 = 1e9;

struct Pool {
    threads: ThreadPool,
    interrupt: Interrupt,
    asked_for: usize,
    process: u32,
}

/// Locked only under the GIL, which a fork also holds, so no child inherits it locked.
static IDLE: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

impl Pool {
    /// 0 asks for rayon's default number of threads.
    fn take(asked_for: usize) -> PyResult<Self> {
        let (mut idle, process) = (IDLE.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
        // A fork copies the pools but not their threads, so they can be neither used nor shut down.
        idle.extract_if(.., |pool| pool.process != process).for_each(std::mem::forget);
        if let Some(at) = idle.iter().position(|pool| pool.asked_for == asked_for) {
            return Ok(idle.swap_remove(at));
        }
        let interrupt = Interrupt::default();
        let watched = interrupt.clone();
        let threads =
            ThreadPoolBuilder::new().num_threads(asked_for).start_handler(move |_| watched.watch()).build();
        Ok(Self {
            threads: threads.map_err(|error| PyOSError::new_err(error.to_string()))?,
            interrupt,
            asked_for,
            process,
        })
    }
}

/// A pool is dropped only when its caller leaves with an exception.
impl Drop for Pool {
    fn drop(&mut self) {
        self.interrupt.raise();
    }
}

type Request = Box<dyn FnOnce(Python) -> PyResult<()> + Send>;

/// A job's way back to the Python thread that started it.
pub struct Caller(Sender<Request>);

impl Caller {
    /// Has the caller run `request`. `None` means that it has left with an exception, and the job should end.
    pub fn ask<R: Send + 'static>(
        &self,
        request: impl FnOnce(Python) -> PyResult<R> + Send + 'static,
    ) -> Option<R> {
        let (reply, answer) = channel();
        self.0.send(Box::new(move |py| request(py).map(|value| drop(reply.send(value))))).ok()?;
        answer.recv().ok()
    }
}

/// Runs `job` on `threads` threads. After Ctrl-C it ends in its own time, so it must own all that it uses, and
/// change nothing that Python can see.
pub fn run<R: Send + 'static>(
    py: Python,
    threads: usize,
    job: impl FnOnce(&Caller) -> Result<R> + Send + 'static,
) -> Result<R> {
    let (reply, answer) = channel();
    serve(py, threads, Box::new(move |caller| drop(reply.send(job(caller)))))?;
    answer
        .try_recv()
        .map_err(|_| PyRuntimeError::new_err("echoform met an internal error; please report it"))?
}

/// As [`run`], for a job that uses no other threads. If it is brief, handing it over would cost more than it takes.
pub fn run_alone<R: Send + 'static>(
    py: Python,
    multiplications: f64,
    job: impl FnOnce() -> Result<R> + Send + 'static,
) -> Result<R> {
    if multiplications <= BRIEF { py.detach(job) } else { run(py, 1, |_| job()) }
}

/// Answers the job's requests until it ends.
fn serve(py: Python, threads: usize, job: Box<dyn FnOnce(&Caller) + Send>) -> PyResult<()> {
    let (pool, (caller, mut requests)) = (Pool::take(threads)?, channel::<Request>());
    // rayon would abort the process on a panic.
    pool.threads.spawn(move || drop(catch_unwind(AssertUnwindSafe(|| job(&Caller(caller))))));
    loop {
        let requests: &mut Receiver<_> = &mut requests;
        match py.detach(move || requests.recv_timeout(POLL)) {
            Ok(request) => request(py)?,
            Err(RecvTimeoutError::Timeout) => {
                py.check_signals()?;
                py.import("echoform._progress")?.call_method0("tick")?;
            }
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    IDLE.lock().unwrap_or_else(PoisonError::into_inner).push(pool);
    Ok(())
}
