//! Carries a trial's settings from the first random layer to the deeper ones.

use echoform_reservoir::{Bias, ReservoirSpec};

use crate::esn::spec::EsnSpec;

/// `candidate`, with each random layer differing from the first as it does in `recipe`.
pub(super) fn keep_differences(recipe: &EsnSpec, candidate: EsnSpec) -> EsnSpec {
    let (Some(&before), Some(&after)) = (recipe.random_layers().next(), candidate.random_layers().next())
    else {
        return candidate;
    };
    let mut own = recipe.random_layers();
    candidate.map_layers(|layer| own.next().map_or(layer, |&own| follow(own, &before, &after)))
}

/// What `own` becomes when the first layer goes from `before` to `after`. A number keeps its ratio to the first
/// layer's, and a choice follows only if it was the same.
fn follow(own: ReservoirSpec, before: &ReservoirSpec, after: &ReservoirSpec) -> ReservoirSpec {
    let scaled = |read: fn(&ReservoirSpec) -> f64| match [&own, before, after].map(read) {
        [own, before, after] if own == before => after,
        [own, 0.0, _] => own,
        [own, before, after] => own * (after / before).abs(),
    };
    let bias = scaled(|layer| match layer.bias {
        Bias::Random(size) | Bias::Constant(size) => size,
    });
    own.nodes(scaled(|layer| layer.nodes as f64).round().max(after.nodes.min(1) as f64) as usize)
        .spectral_radius(scaled(|layer| layer.spectral_radius))
        // The first layer's leak passes as it is, so that one out of range is refused.
        .leak(scaled(|layer| layer.leak).min(after.leak.max(1.0)))
        .input_scale(scaled(|layer| layer.input_scale))
        .bias(match own.bias {
            own if own == before.bias => after.bias,
            Bias::Random(_) => Bias::Random(bias),
            Bias::Constant(_) => Bias::Constant(bias),
        })
        .topology(if own.topology == before.topology { after.topology } else { own.topology })
        .activation(if own.activation == before.activation { after.activation } else { own.activation })
}
