//! Prepares what is compiled in: the cockpit's chart library, and for a debug build an optimised encoder.

use std::env;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;

const ENCODER: &str = "src/models/embedding/local/encoder";

fn main() -> std::io::Result<()> {
    for folder in ["migrations", "jobs", "sql", "seeds/soul/recipes", "src/http/cockpit", ENCODER] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    optimise_encoder(&folder);
    pack_charts(&folder)
}

/// The tests run the real model, which is useless unoptimised. Cargo sets the level only for whole crates, and a second
/// crate would keep this one's package from installing by itself. If this fails, the encoder is built as a module.
fn optimise_encoder(folder: &Path) {
    println!("cargo::rustc-check-cfg=cfg(optimised_encoder)");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["-O", "--edition=2024", "--crate-type=rlib", "--crate-name=encoder", "--target", &variable("TARGET")]);
    rustc.arg(format!("{ENCODER}/mod.rs")).arg("--out-dir").arg(folder);
    if variable("OPT_LEVEL") == "0" && rustc.status().is_ok_and(|status| status.success()) {
        println!("cargo::rustc-cfg=optimised_encoder\ncargo::rustc-link-search={}", folder.display());
    }
}

fn pack_charts(folder: &Path) -> std::io::Result<()> {
    // The crate gives two script elements: plotly.js, and then MathJax, which the cockpit has no use for.
    let scripts = plotly::Plot::offline_js_sources();
    let first = scripts.split_once('>').and_then(|(_, rest)| rest.split_once("</script>"));
    let (plotly, _) = first.expect("plotly.js is in a script element");
    let mut packed = GzEncoder::new(File::create(folder.join("plotly.js.gz"))?, Compression::default());
    packed.write_all(plotly.as_bytes())?;
    packed.finish().map(drop)
}
