//! Bad input gets a typed error, and changes nothing.

use echoform::Error;
use echoform::conceptor::{Conceptor, Error as Algebra, Library};
use echoform::memory::{Filter, Loading, Rollout, Start, Storing, Training, recall_error};
use nalgebra::{DMatrix, dmatrix};

use crate::{sines, small};

/// The error, without the name of the pattern that it is about.
#[track_caller]
fn cause<T>(result: Result<T, Error>) -> Error {
    match result.map(drop).unwrap_err() {
        Error::Pattern { cause, .. } => *cause,
        error => error,
    }
}

macro_rules! refused {
    ($call:expr, $error:pat) => {
        let error = cause($call);
        assert!(matches!(error, $error), "{error:?}");
    };
}

#[test]
fn signals_are_checked_wherever_they_are_taken() {
    let (reservoir, good) = (Loading::reservoir(8, 1).build(1).unwrap(), sines(&[7.0], 30));
    type Take<'a> = &'a dyn Fn(&[(&str, &DMatrix<f64>)]) -> Result<(), Error>;
    let takers: [Take; 3] = [
        &|signals| {
            Loading::default().washout(10).load_patterns(&reservoir, signals.iter().copied()).map(drop)
        },
        &|signals| Loading::default().washout(10).nodes(8).fit(signals.iter().copied()).map(drop),
        &|signals| {
            Storing::default().washout(10).store_conceptors(&reservoir, signals.iter().copied()).map(drop)
        },
    ];
    let mut spoiled = good.clone();
    spoiled[17] = f64::NAN;
    for take in takers {
        refused!(take(&[]), Error::Empty(_));
        refused!(take(&[("a", &DMatrix::zeros(1, 0))]), Error::Empty("the signal"));
        refused!(take(&[("a", &DMatrix::zeros(0, 30))]), Error::Empty("the signal"));
        refused!(take(&[("a", &good), ("a", &good)]), Error::Conceptor(Algebra::DuplicateName(_)));
        refused!(take(&[("a", &good), ("b", &sines(&[7.0], 10))]), Error::Washout { washout: 10, steps: 10 });
        refused!(
            take(&[("a", &good), ("b", &sines(&[7.0, 3.0], 30))]),
            Error::Size { expected: 1, found: 2, .. }
        );
        let message = take(&[("a", &good), ("b", &spoiled)]).unwrap_err().to_string();
        assert_eq!(message, r#"pattern "b": the input at step 17, channel 0 is not finite"#);
    }
}

#[test]
fn loading_settings_are_checked() {
    let (spec, signal) = (Loading::reservoir(8, 1), sines(&[7.0], 600));
    let load = |loading: Loading| loading.load_patterns(&spec.build(1).unwrap(), [("a", &signal)]);
    let default = Loading::default;
    refused!(load(default().washout(0)), Error::Parameter { name: "washout", .. });
    refused!(load(default().washout(usize::MAX)), Error::Washout { .. });
    refused!(load(default().aperture([("b", 1.0)])), Error::MissingAperture(_));
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        refused!(load(default().aperture(bad)), Error::Conceptor(Algebra::Parameter { .. }));
        refused!(load(default().recurrent_penalty(bad)), Error::Parameter { name: "recurrent_penalty", .. });
        refused!(load(default().readout_penalty(bad)), Error::Parameter { name: "readout_penalty", .. });
    }
    for bad in [0, 5, usize::MAX] {
        refused!(load(default().recall_steps(bad)), Error::Parameter { name: "recall_steps", .. });
    }
    assert!(load(Loading::published().recall_steps(0)).unwrap().recall().is_empty());
    refused!(
        default().load_patterns(&spec.substeps(2).build(1).unwrap(), [("a", &signal)]),
        Error::Parameter { name: "substeps", .. }
    );
    let euler = spec.build(1).unwrap().with_carry(echoform::reservoir::Carry::Whole).unwrap();
    refused!(default().load_patterns(&euler, [("a", &signal)]), Error::Unsupported(_));
    refused!(default().nodes(1_000_000).fit([("a", &signal)]), Error::Parameter { name: "nodes", .. });
}

#[test]
fn filters_and_rollouts_are_checked() {
    let memory = small::<f64>(1.0);
    type Run<'a> = &'a dyn Fn(Filter, Rollout) -> Result<(), Error>;
    let runs: [Run; 2] =
        [&|filter, rollout| memory.generate(filter, rollout).map(drop), &|filter, rollout| {
            memory.attenuation(filter, rollout).map(drop)
        }];
    let short = || Rollout::steps(5);
    for run in runs {
        refused!(run("absent".into(), short()), Error::Conceptor(Algebra::UnknownName(_)));
        refused!(run(Filter::Active, short()), Error::Conceptor(Algebra::NoActiveConceptor));
        refused!(run((&DMatrix::zeros(23, 24)).into(), short()), Error::Size { expected: 24, found: 23, .. });
        refused!(run((&DMatrix::zeros(24, 25)).into(), short()), Error::Size { expected: 24, found: 25, .. });
        refused!(
            run((&DMatrix::from_element(24, 24, f64::NAN)).into(), short()),
            Error::Conceptor(Algebra::NonFinite { .. })
        );
        refused!(run((&DMatrix::from_element(24, 24, f64::MAX)).into(), short()), Error::Unbounded { .. });
        refused!(run("wave".into(), Rollout::steps(0)), Error::Parameter { name: "steps", .. });
        refused!(run("wave".into(), Rollout::steps(usize::MAX)), Error::Parameter { .. });
        refused!(run("wave".into(), short().washout(usize::MAX)), Error::Parameter { name: "washout", .. });
        refused!(run("wave".into(), short().start(Start::State(vec![0.0; 3]))), Error::Size { found: 3, .. });
        refused!(
            run("wave".into(), short().start(Start::State(vec![f64::NAN; 24]))),
            Error::Parameter { .. }
        );
        refused!(
            run("wave".into(), short().start(Start::Pattern("absent".into()))),
            Error::Conceptor(Algebra::UnknownName(_))
        );
    }
}

#[test]
fn a_diverging_run_is_an_error_and_is_rewound() {
    let memory = small::<f64>(0.5);
    let explosive = DMatrix::identity(24, 24) * 100.0;
    let mut generator = memory.generator(&explosive, &Start::Stored).unwrap();
    let first = generator.clone().run(3).unwrap();
    refused!(generator.run(500), Error::Unbounded { .. });
    assert_eq!(generator.run(3).unwrap(), first);
    refused!(memory.generate_morph(["wave"], |_| [1e3], Rollout::steps(500)), Error::Unbounded { .. });
}

#[test]
fn morphs_and_sweeps_are_checked() {
    let memory = small::<f64>(1.0);
    let rollout = || Rollout::steps(5);
    refused!(
        memory.generate_morph(["wave", "absent"], |_| [0.5; 2], rollout()),
        Error::Conceptor(Algebra::UnknownName(_))
    );
    refused!(memory.generate_morph([""; 0], |_| [0.0; 0], rollout()), Error::Conceptor(Algebra::Empty(_)));
    refused!(
        memory.generate_morph(["wave"], |step| vec![1.0; step + 1], rollout()),
        Error::Size { found: 2, .. }
    );
    refused!(
        memory.generate_morph(["wave"], |step| [1.0 / (3.0 - step as f64)], rollout()),
        Error::Parameter { .. }
    );

    let mut correlation = DMatrix::identity(24, 24);
    refused!(memory.optimal_aperture(&correlation, &[], rollout()), Error::Empty(_));
    refused!(
        memory.optimal_aperture(&correlation, &[1.0, 0.0], rollout()),
        Error::Conceptor(Algebra::Parameter { .. })
    );
    refused!(memory.optimal_aperture(&correlation, &[1.0], Rollout::steps(0)), Error::Parameter { .. });
    refused!(memory.optimal_aperture(&dmatrix![1.0], &[1.0], rollout()), Error::Size { .. });
    refused!(
        memory.optimal_aperture_of("absent", &[1.0], rollout()),
        Error::Conceptor(Algebra::UnknownName(_))
    );
    correlation[(0, 1)] = 0.5;
    refused!(
        memory.optimal_aperture(&correlation, &[1.0], rollout()),
        Error::Conceptor(Algebra::NotSymmetric { .. })
    );
}

#[test]
fn refused_storing_and_training_leave_the_memory_as_it_was() {
    let (mut memory, signal) = (small::<f64>(1.0), sines(&[7.0], 30));
    let (before, storing, training) = (memory.clone(), Storing::default(), Training::default());
    refused!(
        memory.store_conceptors(&storing, [("new", &signal), ("wave", &signal)]),
        Error::Conceptor(Algebra::DuplicateName(_))
    );
    refused!(memory.store_conceptors(&storing.start(vec![0.0]), [("new", &signal)]), Error::Reservoir(_));
    refused!(
        memory.train_readout(&training, [("absent", &signal, &signal)]),
        Error::Conceptor(Algebra::UnknownName(_))
    );
    refused!(memory.train_readout(&training, [("wave", &signal, &sines(&[7.0], 29))]), Error::Size { .. });
    refused!(memory.train_readout(&training, [("wave", &signal, &DMatrix::zeros(0, 30))]), Error::Empty(_));
    refused!(memory.train_readout(&training, [("wave", &signal, &(&signal * f64::NAN))]), Error::Readout(_));
    refused!(memory.train_readout(&training, [("wave", &signal, &signal); 0]), Error::Empty(_));
    refused!(
        memory.train_readout(&training.start(vec![0.0]), [("wave", &signal, &signal)]),
        Error::Reservoir(_)
    );
    assert_eq!(memory, before);
}

#[test]
fn a_library_of_another_size_is_refused_when_used() {
    let mut memory = small::<f64>(1.0);
    *memory.library_mut() = Library::new();
    memory.library_mut().store("tiny", Conceptor::from_matrix(&dmatrix![0.5]).unwrap(), 1.0).unwrap();
    refused!(memory.generate("tiny", Rollout::default()), Error::Size { .. });
    refused!(memory.generate_morph(["tiny"], |_| [1.0], Rollout::default()), Error::Size { .. });
    refused!(memory.optimal_aperture_of("tiny", &[1.0], Rollout::default()), Error::Size { .. });
    refused!(memory.save(tempfile::tempdir().unwrap().path().join("memory.json")), Error::Size { .. });
}

#[test]
fn the_recall_error_checks_its_series() {
    refused!(recall_error(&vec![1.0], &vec![]), Error::Empty(_));
    refused!(recall_error(&vec![f64::NAN], &vec![1.0]), Error::NonFinite { .. });
    refused!(recall_error(&dmatrix![1.0; 2.0], &vec![1.0]), Error::Size { .. });
}
