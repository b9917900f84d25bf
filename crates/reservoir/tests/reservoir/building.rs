use echoform_reservoir::{Bias, Distribution, Dynamics, Error, Reservoir, ReservoirSpec, Topology};
use nalgebra::{DMatrix, dmatrix};

/// Gelfand's formula, by repeated squaring: it shares nothing with an eigenvalue solver.
fn radius_by_squaring(mut matrix: DMatrix<f64>) -> f64 {
    let mut log_radius = 0.0;
    for squarings in 0..45 {
        log_radius += matrix.normalize_mut().ln() / 2f64.powi(squarings);
        matrix = &matrix * &matrix;
    }
    log_radius.exp()
}

#[test]
fn every_topology_gets_the_requested_radius_at_every_size() {
    let topologies = [
        Topology::Bundles(1),
        Topology::Bundles(10),
        Topology::InDegree(1),
        Topology::InDegree(10),
        Topology::Density(0.1),
        Topology::Ring,
        Topology::CycleWithJumps { jump: 3, weight: 0.5 },
        Topology::Orthogonal,
        Topology::SmallWorld { neighbours: 4, rewiring: 0.1 },
    ];
    for (topology, nodes) in
        topologies.into_iter().flat_map(|topology| [1, 2, 5, 30, 90].map(|nodes| (topology, nodes)))
    {
        for seed in 0..4 {
            let reservoir = ReservoirSpec::new(nodes)
                .topology(topology)
                .spectral_radius(1.3)
                .seed(seed)
                .build(1)
                .unwrap();
            let matrix = reservoir.recurrent_weights().to_dense() * reservoir.dynamics().gain;
            assert!(matrix.amax() < 1.4e3);
            let radius = radius_by_squaring(matrix);
            assert!((radius - 1.3).abs() < 1e-8, "{topology:?} with {nodes} nodes has radius {radius}");
        }
    }
}

#[test]
fn topologies_have_their_stated_shape() {
    let matrix = |nodes, topology| {
        ReservoirSpec::new(nodes).topology(topology).build(1).unwrap().recurrent_weights().to_dense()
    };
    let in_degrees = |m: DMatrix<f64>| {
        m.row_iter().map(|row| row.iter().filter(|&&w| w != 0.0).count()).collect::<Vec<_>>()
    };
    let bundles = matrix(40, Topology::Bundles(7)).map(|weight| f64::from(weight != 0.0));
    let follows = |node: usize| (0..40).all(|at| bundles[(node, (at + 1) % 40)] == bundles[(node - 1, at)]);
    assert_eq!(Vec::from_iter((1..40).filter(|&node| !follows(node))), [16, 32]);
    assert_eq!(in_degrees(bundles), [7; 40]);
    assert_eq!(in_degrees(matrix(40, Topology::InDegree(7))), [7; 40]);
    assert_eq!(in_degrees(matrix(4, Topology::InDegree(10))), [4; 4]);
    assert_eq!(in_degrees(matrix(40, Topology::SmallWorld { neighbours: 4, rewiring: 0.5 })), [4; 40]);
    assert_eq!(in_degrees(matrix(6, Topology::CycleWithJumps { jump: 2, weight: 1.0 })), [3, 1, 3, 1, 3, 1]);
    assert_eq!(matrix(3, Topology::DelayLine), dmatrix![0.0, 0.0, 0.0; 1.0, 0.0, 0.0; 0.0, 1.0, 0.0]);
    assert!(matrix(20, Topology::Orthogonal).is_orthogonal(1e-13));
}

#[test]
fn input_weights_have_their_density_and_variance_and_are_only_masked_and_rescaled() {
    let spec = ReservoirSpec::new(2000).topology(Topology::Ring).input_distribution(Distribution::Normal);
    let weights = |density, scale| {
        spec.input_density(density).input_scale(scale).build(10).unwrap().input_weights().clone()
    };
    let (full, thin) = (weights(1.0, 1.0).to_dense(), weights(0.25, 0.5));
    assert!((full.variance() - 1.0).abs() < 0.04 && full.mean().abs() < 0.03);
    assert!((4750..5250).contains(&thin.entries().count()));
    assert!(thin.entries().all(|(node, channel, weight)| weight == 0.5 * full[(node, channel)]));
}

#[test]
fn matrices_without_a_cycle_cannot_be_rescaled() {
    for matrix in [DMatrix::zeros(2, 2), dmatrix![0.0, 0.0; 1.0, 0.0], dmatrix![1.0, 1.0; -1.0, -1.0]] {
        let reservoir =
            Reservoir::from_matrices(&matrix, &dmatrix![1.0; 1.0], &[0.0; 2], Dynamics::default()).unwrap();
        assert_eq!(reservoir.with_spectral_radius(0.9), Err(Error::Nilpotent));
    }
    assert_eq!(ReservoirSpec::new(3).topology(Topology::Density(1e-9)).build(1), Err(Error::Nilpotent));
}

#[test]
fn each_bad_parameter_is_named() {
    let spec = ReservoirSpec::new(10);
    let cases = [
        (spec.nodes(0), "nodes"),
        (spec.nodes(usize::MAX), "nodes"),
        (spec.leak(2.5), "leak"),
        (spec.euler(f64::NAN, 100), "leak"),
        (spec.substeps(0), "substeps"),
        (spec.spectral_radius(f64::NAN), "spectral_radius"),
        (spec.input_scale(-1.0), "input_scale"),
        (spec.input_density(1.5), "input_density"),
        (spec.squared_activation(f64::NAN), "squared_activation"),
        (spec.bias(Bias::Constant(f64::INFINITY)), "bias"),
        (spec.topology(Topology::InDegree(0)), "the in-degree"),
        (spec.nodes(100_000).topology(Topology::Density(0.5)), "the number of connections"),
    ];
    for (spec, expected) in cases {
        assert!(
            matches!(spec.build(1), Err(Error::Parameter { name, .. }) if name == expected),
            "{expected}"
        );
    }
}
