//! Plays a memory the first notes of a tune, and lets it go on.
//!
//! `cargo run --release --example cue_recall`

use echoform::memory::{Cueing, Loading};

fn main() -> Result<(), echoform::Error> {
    let tunes = [
        ("rising", [60.0, 64.0, 67.0, 72.0].repeat(250)),
        ("rocking", [67.0, 62.0, 69.0].repeat(300)),
        ("leaping", [72.0, 60.0, 71.0, 62.0, 65.0].repeat(200)),
    ];
    let memory = Loading::default().fit(tunes.iter().map(|(name, notes)| (name, notes)))?;
    for (name, notes) in &tunes {
        let found = memory.autoconceptor(&Cueing::default(), &notes[..15])?;
        println!("{name} goes on {:.1?}", memory.generate(&found, found.rollout(8))?.outputs.as_slice());

        let off_key =
            Vec::from_iter(notes[..15].iter().zip([1.0, -2.0].iter().cycle()).map(|(note, off)| note + off));
        let found = memory.recognise(&off_key)?;
        println!("  sung off key, it is taken for {}, with mismatch {:.2}", found.name, found.mismatch);
    }
    Ok(())
}
