//! The fuzzer's targets, on their seeds and on every input that once failed. `scripts/fuzz` looks
//! for more.

mod targets;

use std::fs;

use targets::TARGETS;

#[test]
fn every_seed_passes_whole_and_cut_short() {
    for target in TARGETS {
        let seeds = (target.seeds)();
        assert!(!seeds.is_empty(), "{} has no seeds", target.name);
        for seed in seeds {
            (target.run)(&seed);
            (target.run)(&seed[..seed.len() / 2]);
        }
    }
}

#[test]
fn every_input_that_once_failed_passes() {
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/parsers/found")).unwrap() {
        let file = file.unwrap();
        let name = file.file_name().into_string().unwrap();
        if let Some((target, _)) = name.split_once('-') {
            println!("{name}");
            let target = TARGETS.iter().find(|known| known.name == target).unwrap();
            (target.run)(&fs::read(file.path()).unwrap());
        }
    }
}
