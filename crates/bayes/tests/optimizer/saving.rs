//! Saving and resuming.

use echoform_bayes::{Error, Optimizer, Value};
use serde_json::json;

use crate::{Mixed, assert_refused, bowls, cube, history};

#[test]
fn ten_and_ten_equal_twenty() {
    let mixed = Mixed::new();
    let loss = |trial: &_| mixed.loss(trial);
    let mut whole = mixed.optimizer(u64::MAX);
    whole.minimize(20, loss).unwrap();

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("search.json");
    mixed.optimizer(u64::MAX).save(&path).unwrap();
    for _ in 0..2 {
        let mut half = Optimizer::load(&path).unwrap();
        half.minimize(10, loss).unwrap();
        half.save(&path).unwrap();
    }
    assert_eq!(history(&Optimizer::load(&path).unwrap()), history(&whole));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn reloading_at_every_step_with_trials_pending_changes_nothing() {
    let mixed = Mixed::new();
    let run = |reload: bool| {
        let mut optimizer = mixed.optimizer(3).initial_trials(5).target(-1.0);
        for nodes in 0..5 {
            let point = [
                ("radius", Value::Integer(1)),
                ("ridge", 0.01.into()),
                ("nodes", nodes.into()),
                ("shape", "7".into()),
            ];
            optimizer.enqueue(point).unwrap();
        }
        for step in 0..15 {
            optimizer.ask_batch(1 + step % 4).unwrap();
            if reload {
                optimizer = Optimizer::from_json(&optimizer.to_json().unwrap()).unwrap();
            }
            let finished: Vec<_> = optimizer.pending().take(2).cloned().collect();
            finished.iter().for_each(|trial| optimizer.tell(trial, mixed.loss(trial)).unwrap());
        }
        assert!(optimizer.pending().count() > 0);
        optimizer.to_json().unwrap()
    };
    assert_eq!(run(true), run(false));
}

#[test]
fn a_search_resumes_across_a_fresh_start() {
    let run = |reload: bool| {
        let mut optimizer = Optimizer::new(cube(2));
        for _ in 0..25 {
            optimizer.minimize_batched(8, 8, bowls).unwrap();
            if reload {
                optimizer = Optimizer::from_json(&optimizer.to_json().unwrap()).unwrap();
            }
        }
        serde_json::from_str::<serde_json::Value>(&optimizer.to_json().unwrap()).unwrap()
    };
    let whole = run(false);
    assert_ne!(whole["run_start"], 0);
    assert_eq!(run(true), whole);
}

#[test]
fn a_damaged_file_is_refused_with_the_cause() {
    let mixed = Mixed::new();
    let mut optimizer = mixed.optimizer(0);
    optimizer.minimize(12, |trial| mixed.loss(trial)).unwrap();
    let text = optimizer.to_json().unwrap();
    for (pointer, value, cause) in [
        ("/format", json!("other"), "`format` is \"other\""),
        ("/version", json!(2), "`version` is 2; it must be 1"),
        ("/seed", json!(-1), "expected u64"),
        ("/space/1/low", json!(0.0), "dimension `ridge`"),
        ("/space/1/name", json!("radius"), "a name of its own"),
        ("/space", json!([]), "no dimensions"),
        ("/trials/3/point/nodes", json!(99), "trial 3: `nodes` is 99"),
        ("/trials/3/point/shape", json!(7), "trial 3: `shape` is 7"),
        ("/trials/3/point/radius", json!(null), "must be a number"),
        ("/trials/3/outcome", json!("lost"), "unknown variant `lost`"),
        ("/queue", json!([{}]), "queued point 0: `radius` is missing"),
        ("/run_start", json!(13), "`run_start` is 13; it must be at most 12"),
        ("/model/unguided", json!(13), "`unguided` is 13"),
        ("/model/results", json!(13), "`results` is 13"),
        ("/model/log_roughness", json!(9.0), "`log_roughness` is 9"),
        ("/model/log_lengths", json!([0.0]), "must be 4 long"),
        ("/model/log_noise", json!(700.0), "`log_noise` is 700"),
    ] {
        let mut file: serde_json::Value = serde_json::from_str(&text).unwrap();
        *file.pointer_mut(pointer).unwrap() = value;
        assert_refused(Optimizer::from_json(&file.to_string()), cause);
    }
    assert_refused(Optimizer::from_json(&text[..text.len() / 2]), "EOF");
    let edited = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(history(&Optimizer::from_json(&edited).unwrap()), history(&optimizer));
}

#[test]
fn file_errors_name_the_path() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("missing").join("search.json");
    assert_refused(Mixed::new().optimizer(0).save(&path), &format!("cannot write {}", path.display()));
    assert!(matches!(Optimizer::load(&path), Err(Error::Io { action: "read", .. })));
}

#[cfg(unix)]
#[test]
fn saving_keeps_links_and_permissions_and_replaces_only_ordinary_files() {
    use std::fs;
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    let (folder, optimizer) = (tempfile::tempdir().unwrap(), Mixed::new().optimizer(0));
    let [file, link, socket] = ["file", "link", "socket"].map(|name| folder.path().join(name));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&file, &link).unwrap();
    optimizer.save(&link).unwrap();
    assert!(link.is_symlink() && Optimizer::load(&file).is_ok());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    assert_refused(optimizer.save(&socket), "not an ordinary file");
    assert!(socket.metadata().unwrap().file_type().is_socket());
}

/// Later versions must open this file. Its next trials pin the method, within what CPUs and maths libraries change.
#[test]
fn a_file_of_version_1_continues_as_it_did() {
    let mixed = Mixed::new();
    let mut optimizer = Optimizer::from_json(include_str!("../fixtures/search.json")).unwrap();
    assert_eq!(optimizer.space(), &mixed.space);
    assert_eq!((optimizer.evaluations(), optimizer.pending().count()), (16, 1));
    for (trial, outcome) in optimizer.trials().take(16) {
        let loss = mixed.loss(trial);
        assert!(outcome.loss().map_or(loss.is_nan(), |saved| (saved - loss).abs() < 1e-12), "{trial}");
    }
    let expected =
        [(1.0, 0.01, 3, "ring"), (0.62225, 5.3654e-6, 11, "\"star\""), (0.64582, 1.1093e-6, 9, "7")];
    for (radius, ridge, nodes, shape) in expected {
        let trial = optimizer.ask().unwrap();
        assert_eq!((trial[mixed.nodes], trial.label(mixed.shape)), (nodes, shape), "{trial}");
        assert!((trial[mixed.radius] - radius).abs() < 1e-3, "{trial}");
        assert!((trial[mixed.ridge] / ridge - 1.0).abs() < 1e-2, "{trial}");
    }
}
