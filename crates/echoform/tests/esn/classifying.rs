use echoform::Esn;
use echoform::metrics::accuracy;
use echoform::readout::{Margin, Pooling, Ridge, Separator};

use crate::{periods, recipes};

#[test]
fn each_readout_learns_the_period_from_sequences_of_unequal_length() {
    let ((sequences, labels), (unseen, truth)) = (periods(60, 1), periods(90, 2));
    for readout in [Separator::from(Ridge::default()), Ridge::fixed(1e-6).into(), Margin::default().into()] {
        let model = Esn::spec(60).readout(readout).fit_classifier(&sequences, &labels).unwrap();
        assert!(accuracy(&model.predict_many(&unseen).unwrap(), &truth).unwrap() > 0.95, "{readout:?}");
    }
}

#[test]
fn the_lanes_pool_each_sequence_as_if_it_ran_alone() {
    let (mut sequences, labels) = periods(21, 1);
    sequences[4] = sequences[4].columns(0, 1).into();
    sequences[5] = sequences[5].columns(0, 6).into();
    sequences[6] = crate::noise(2, 300, 1);
    for pooling in [Pooling::Last, Pooling::Mean, Pooling::Both, Pooling::Segments(4), Pooling::Segments(9)] {
        for spec in recipes() {
            let model = spec.pooling(pooling).penalty(0.1).fit_classifier(&sequences, &labels).unwrap();
            let scores = model.scores(&sequences).unwrap();
            for (sequence, scores) in sequences.iter().zip(scores.column_iter()) {
                let pooled = pooling.apply(&model.esn().transform(sequence).unwrap()).unwrap();
                assert!(
                    (model.readout().weights() * pooled + model.readout().intercept() - scores).amax()
                        < 1e-11
                );
                assert_eq!(model.scores([sequence]).unwrap().as_slice(), scores.as_slice());

                let mut state = model.state();
                sequence
                    .column_iter()
                    .for_each(|input| _ = model.step(&mut state, input.as_slice()).unwrap());
                let rounding = if let Pooling::Segments(_) = pooling { 1e-10 } else { 0.0 };
                assert!(state.scores().iter().zip(&scores).all(|(a, b)| (a - b).abs() <= rounding));
            }
        }
    }
}

#[test]
fn a_large_set_gets_the_pooling_that_tells_where_things_happen() {
    let labels = Vec::from_iter((0..2400).map(|case| case % 2));
    let pulse = |(case, &label): (usize, &usize)| {
        let mut sequence = crate::noise(1, 64, case as u64) * 0.3;
        sequence[[6, 22][label]] += 3.0;
        sequence
    };
    let sequences = Vec::from_iter(labels.iter().enumerate().map(pulse));
    let model =
        Esn::spec(10).spectral_radius(0.3).fit_classifier(&sequences[..2200], &labels[..2200]).unwrap();
    assert!(accuracy(&model.predict_many(&sequences[2200..]).unwrap(), &labels[2200..]).unwrap() > 0.98);
}
