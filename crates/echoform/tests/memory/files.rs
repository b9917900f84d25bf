//! Saving and loading.

use echoform::memory::{Filter, Memory, Rollout};
use echoform::{Error, Real};
use serde_json::{Value, json};

use crate::small;

fn round_trip<T: Real>() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut memory) = (folder.path().join("memory.json"), small::<T>(0.7));
    memory.library_mut().set_active("wave").unwrap();
    memory.save(&path).unwrap();
    let restored = Memory::<T>::load(&path).unwrap();
    assert_eq!(restored, memory);
    let behaviour = |memory: &Memory<T>| {
        let search = memory.optimal_aperture_of("beat", &[1.0, 1e6], Rollout::default());
        (memory.generate(Filter::Active, Rollout::default()).unwrap(), search.unwrap())
    };
    assert_eq!(behaviour(&restored), behaviour(&memory));
}

#[test]
fn a_restored_memory_behaves_identically() {
    round_trip::<f64>();
    round_trip::<f32>();
}

#[test]
fn parts_that_do_not_fit_together_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("memory.json");
    small::<f64>(1.0).save(&path).unwrap();
    assert!(matches!(Memory::<f32>::load(&path), Err(Error::File { .. })));

    let saved: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let matrix = json!({"rows": 1, "columns": 1, "values": [0.5]});
    for (part, value, reason) in [
        ("input_centre", json!([]), "input_centre"),
        ("input_radius/0", json!(0.0), "scale is 0"),
        ("recurrent", matrix.clone(), "recurrent matrix"),
        ("readout/weights", matrix, "readout"),
        ("reservoir/substeps", json!(3), "substeps"),
        (
            "library/entries",
            json!([{"name": "a", "aperture": 1, "conceptor": {"matrix": [[0.5]]}}]),
            "conceptor's size",
        ),
        ("library/entries/0/conceptor/matrix/0/0", json!(2.0), "eigenvalue"),
        ("last_states", json!({}), "last_states"),
        ("last_states/wave", json!([0.5]), "state's length"),
        ("last_states/wave/0", json!(0.123), "changed after it was saved"),
    ] {
        let mut damaged = saved.clone();
        *damaged["model"].pointer_mut(&format!("/{part}")).unwrap() = value;
        std::fs::write(&path, damaged.to_string()).unwrap();
        let message = Memory::<f64>::load(&path).unwrap_err().to_string();
        assert!(message.contains(reason), "{part}: {message}");
    }
}
