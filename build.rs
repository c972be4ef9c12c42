//! Packs the chart library for the cockpit, and rebuilds when a file that is compiled in by folder changes.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;

fn main() -> std::io::Result<()> {
    for folder in ["migrations", "jobs", "sql", "seeds/soul/recipes", "src/http/cockpit"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    // The crate gives two script elements: plotly.js, and then MathJax, which the cockpit has no use for.
    let scripts = plotly::Plot::offline_js_sources();
    let first = scripts.split_once('>').and_then(|(_, rest)| rest.split_once("</script>"));
    let (plotly, _) = first.expect("plotly.js is in a script element");
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let mut packed = GzEncoder::new(File::create(folder.join("plotly.js.gz"))?, Compression::default());
    packed.write_all(plotly.as_bytes())?;
    packed.finish().map(drop)
}
