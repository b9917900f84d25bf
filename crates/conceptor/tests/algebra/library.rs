//! The named library, and what it saves.

use echoform_conceptor::{Conceptor, Error, Library, Real};
use nalgebra::dmatrix;
use serde_json::{Value, json};

use crate::random::{Source, assert_close};

fn library<T: Real>() -> Library<T> {
    let mut source = Source::new(1);
    let mut library = Library::new();
    for (name, samples, aperture) in [("zeta", 2, 1e9), ("alpha", 20, 2.0), ("mid", 5, 0.5)] {
        let conceptor = Conceptor::from_states(&source.matrix(8, samples).map(T::of), aperture).unwrap();
        library.store(name, conceptor, aperture).unwrap();
    }
    let derived = library.require("mid").unwrap().or(library.require("alpha").unwrap()).unwrap();
    library.store("derived", derived, 1.0).unwrap();
    library.store("negated", library.require("zeta").unwrap().not(), 1.0).unwrap();
    library
}

#[test]
fn names_keep_their_order_and_apertures() {
    let mut library = library::<f64>();
    let old = library.get("alpha").cloned();
    assert_eq!(library.replace("alpha", library.get("mid").unwrap().clone(), 7.0), Ok(old));
    assert!(library.remove("zeta").is_some());
    assert_eq!(library.names().collect::<Vec<_>>(), ["alpha", "mid", "derived", "negated"]);
    assert_eq!((library.aperture("alpha"), library.aperture("zeta")), (Some(7.0), None));
    assert!(library.contains("mid") && !library.contains("zeta") && library.get("zeta").is_none());
}

#[test]
fn the_active_conceptor_is_set_cleared_and_removed() {
    let mut library = library::<f64>();
    assert_eq!(library.active(), Err(Error::NoActiveConceptor));
    library.set_active("mid").unwrap();
    assert_eq!(library.set_active("absent"), Err(Error::UnknownName("absent".into())));
    assert_eq!(library.active().ok(), library.get("mid"));
    library.clear_active();
    assert_eq!(library.active_name(), None);
    library.set_active("mid").unwrap();
    library.remove("mid");
    assert_eq!(library.active(), Err(Error::NoActiveConceptor));
}

#[test]
fn a_refused_store_changes_nothing() {
    let mut library = library::<f64>();
    let (before, conceptor) = (library.clone(), library.get("mid").unwrap().clone());
    assert_eq!(library.store("zeta", conceptor.clone(), 1.0), Err(Error::DuplicateName("zeta".into())));
    assert!(matches!(library.store("new", conceptor, f64::INFINITY), Err(Error::Parameter { .. })));
    let small = Conceptor::from_matrix(&dmatrix![0.5]).unwrap();
    assert!(matches!(library.replace("mid", small, 1.0), Err(Error::Size { expected: 8, found: 1, .. })));
    assert_eq!(library, before);
}

#[test]
fn a_morph_is_the_plain_weighted_sum() {
    let library = library::<f64>();
    let matrix = |name| library.get(name).unwrap().matrix();
    let expected = matrix("mid") * -2.0 + matrix("zeta") * 3.5;
    assert_close(&library.morph([("mid", -2.0), ("zeta", 3.5)]).unwrap(), &expected, 1e-15);

    assert!(matches!(library.morph(Vec::<(String, f64)>::new()), Err(Error::Empty(_))));
    assert_eq!(library.morph([("absent", 1.0)]), Err(Error::UnknownName("absent".into())));
    assert_eq!(library.morph([("mid", 0.5), ("mid", 0.5)]), Err(Error::DuplicateName("mid".into())));
    assert!(matches!(library.morph([("mid", f64::NAN)]), Err(Error::Parameter { .. })));
    assert!(matches!(self::library::<f32>().morph([("mid", 1e300)]), Err(Error::Overflow(_))));
}

fn round_trip<T: Real>() {
    let mut library = library::<T>();
    library.set_active("alpha").unwrap();
    let restored: Library<T> = serde_json::from_str(&serde_json::to_string(&library).unwrap()).unwrap();
    assert_eq!(restored, library);
    for ((_, before, _), (_, after, _)) in library.iter().zip(restored.iter()) {
        assert_eq!(before.adapt_aperture(1e-9), after.adapt_aperture(1e-9));
        assert_eq!(before.and(before), after.and(after));
    }
}

#[test]
fn a_restored_library_behaves_identically() {
    round_trip::<f64>();
    round_trip::<f32>();
}

#[test]
fn damaged_libraries_are_refused() {
    let saved = serde_json::to_value(library::<f64>()).unwrap();
    for (pointer, value, message) in [
        ("/active", json!("absent"), "no conceptor is called"),
        ("/entries/1/name", json!("zeta"), "used twice"),
        ("/entries/1/aperture", json!(0.0), "the aperture is 0"),
        ("/entries/1/conceptor", json!({"matrix": [[0.5]]}), "must be 8"),
        ("/entries/1/conceptor/matrix", json!([]), "empty"),
        ("/entries/1/conceptor/matrix/2", json!([0.5]), "length of a row"),
        ("/entries/1/conceptor/matrix/2/3", json!(0.9), "symmetric"),
        ("/entries/3/conceptor/matrix/2/2", json!(1.5), "eigenvalue"),
        ("/entries/1/conceptor/spectrum/axes/0/0", json!(1e300), "orthonormal"),
        ("/entries/1/conceptor/spectrum/values", json!([0.5]), "number of singular values"),
        ("/entries/1/conceptor/spectrum/values/0", json!(-0.5), "two parts of 1"),
        ("/entries/0/conceptor/spectrum/rest_is_open", json!(true), "not that of its matrix"),
    ] {
        let mut damaged: Value = saved.clone();
        *damaged.pointer_mut(pointer).unwrap() = value;
        let error = serde_json::from_value::<Library>(damaged).unwrap_err().to_string();
        assert!(error.contains(message), "{pointer}: {error}");
    }
}
