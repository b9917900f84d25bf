//! Progress with the time left, on standard error.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

/// How often a log, which cannot show a bar, gets a line.
const LOG_INTERVAL: Duration = Duration::from_secs(20);

/// A bar on a terminal, and an occasional line elsewhere. Threads may share it.
#[derive(Debug)]
pub struct Progress {
    bar: ProgressBar,
    logged: Mutex<Instant>,
}

impl Progress {
    /// Starts a job of `total` units of work.
    pub fn new(label: &str, total: usize) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left")
            .expect("a valid template");
        let bar = ProgressBar::new(total as u64).with_style(style).with_message(label.to_owned());
        Self { bar: bar.with_finish(ProgressFinish::AndClear), logged: Mutex::new(Instant::now()) }
    }

    /// Records `units` of finished work.
    pub fn advance(&self, units: usize) {
        self.bar.inc(units as u64);
        if let (true, Ok(mut logged)) = (self.bar.is_hidden(), self.logged.try_lock())
            && logged.elapsed() > LOG_INTERVAL
        {
            *logged = Instant::now();
            let percent = 100 * self.bar.position() / self.bar.length().unwrap_or(1).max(1);
            eprintln!("{}: {percent}%, about {} left", self.bar.message(), HumanDuration(self.bar.eta()));
        }
    }

    /// Renames the job, and revises how much work remains.
    pub fn revise(&self, label: String, remaining: usize) {
        self.bar.set_message(label);
        self.bar.set_length(self.bar.position() + remaining as u64);
    }
}

/// Does the jobs in parallel, behind a bar, and keeps their order.
pub fn in_parallel<J: Send, R: Send>(
    label: &str,
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let jobs = Vec::from_iter(jobs);
    let progress = Progress::new(label, jobs.len());
    jobs.into_par_iter().with_max_len(1).map(|job| work(job).inspect(|_| progress.advance(1))).collect()
}
