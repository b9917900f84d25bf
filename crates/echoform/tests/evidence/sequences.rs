use echoform::evidence::{ChannelScale, Encoding, SequenceClassifier, SequenceSpec};
use echoform::readout::Pooling;
use echoform::reservoir::ReservoirSpec;
use nalgebra::{DMatrix, dmatrix};

use crate::{errors, noise, rhythms};

/// A model whose scaling changes nothing.
fn unscaled(encoding: Encoding) -> SequenceClassifier {
    let spec = SequenceSpec::default().scale(ChannelScale::Range).encoding(encoding);
    spec.fit([&dmatrix![0.0, 1.0], &dmatrix![1.0, 0.5]], &[0, 1]).unwrap()
}

#[test]
fn a_vector_lists_the_means_of_states_and_inputs() {
    let spec = ReservoirSpec::new(7).input_scale(1.0);
    let (model, reservoir) = (unscaled(Encoding::new(spec, 4)), spec.build(1).unwrap());
    for steps in [1, 3, 4, 23, 5000] {
        let sequence = noise(1, steps, 1);
        let mut features = reservoir.run(&mut reservoir.state(), &sequence).unwrap().insert_row(7, 0.0);
        features.set_row(7, &sequence.row(0));
        let expected = Pooling::Segments(4).apply(&features).unwrap();
        assert!((model.encode([&sequence]).unwrap() - expected).amax() < 1e-14);
    }
}

#[test]
fn smoothing_is_the_least_squares_polynomial() {
    let model = unscaled(Encoding::new(ReservoirSpec::new(1), 5).degree(3));
    for steps in [1, 2, 4, 17] {
        let powers = |count: usize| {
            let time = |at: usize| at as f64 / (count - 1).max(1) as f64;
            DMatrix::from_fn(steps.min(4), count, |power, at| time(at).powi(power as i32))
        };
        let (sequence, basis) = (noise(1, steps, 2), powers(steps));
        let expected =
            &sequence * basis.transpose() * (&basis * basis.transpose()).try_inverse().unwrap() * powers(5);
        let found = model.encode([&sequence]).unwrap();
        assert!((0..5).all(|point| (found[2 * point + 1] - expected[point]).abs() < 1e-9), "{steps}");
    }
}

#[test]
fn defaults_tell_rhythms_and_shapes_apart() {
    let bumps = |count: usize, seed: u64| -> (Vec<_>, Vec<_>) {
        let one = |at: usize| {
            let bump = |step: usize| (-(step as f64 / 8.0 - 6.0 - (at % 3) as f64).powi(2)).exp();
            noise(1, 120, seed + at as u64)
                .map_with_location(|_, step, value| 5e3 + 40.0 * bump(step) + 8.0 * value)
        };
        (0..count).map(|at| (one(at), at % 3)).unzip()
    };
    for (train, test) in [(rhythms(3, 45, 0), rhythms(3, 90, 100)), (bumps(45, 0), bumps(90, 100))] {
        let model = SequenceSpec::default().fit(&train.0, &train.1).unwrap();
        let wrong = errors(&model.predict_many(&test.0).unwrap(), &test.1);
        assert!(wrong <= 4, "{wrong} errors with {:?}", model.encoding());
    }
}

#[test]
fn a_loaded_model_is_the_same_and_takes_a_new_class() {
    let (folder, (sequences, labels)) = (tempfile::tempdir().unwrap(), rhythms(2, 40, 0));
    let (path, model) =
        (folder.path().join("model.json"), SequenceSpec::default().fit(&sequences, &labels).unwrap());
    model.save(&path).unwrap();
    let mut loaded = SequenceClassifier::load(&path).unwrap();
    assert_eq!(loaded, model);
    assert_eq!(loaded.evidence(&sequences).unwrap(), model.evidence(&sequences).unwrap());

    assert_eq!(loaded.add_class(rhythms(3, 60, 200).0.iter().skip(2).step_by(3)).unwrap(), 2);
    let (sequences, labels) = rhythms(3, 90, 300);
    assert!(errors(&loaded.predict_many(&sequences).unwrap(), &labels) <= 4);
}

#[test]
fn the_thread_count_changes_no_bit() {
    let (sequences, labels) = rhythms(3, 150, 0);
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let model =
                SequenceSpec::default().encoding(Encoding::published()).fit(&sequences, &labels).unwrap();
            (model.evidence(&sequences).unwrap(), model)
        })
    });
    assert_eq!(one, three);
}

#[test]
fn a_sequence_is_encoded_alike_alone_and_among_others() {
    let (sequences, labels) = crate::rhythms(2, 6, 0);
    for spec in [SequenceSpec::default(), SequenceSpec::published()] {
        let model = spec.fit(&sequences, &labels).unwrap();
        assert_eq!(model.encode([&sequences[3]]).unwrap(), model.encode(&sequences).unwrap().columns(3, 1));
    }
}
