//! The cockpit's files, which are compiled in.

use std::collections::HashMap;
use std::sync::LazyLock;

use axum::Router;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use include_dir::{Dir, include_dir};
use sha2::{Digest, Sha256};

use super::extract::Path;
use super::problem::Problem;
use super::{Api, PREFIX};

/// plotly.js styles its charts inline. Nothing may come from, or go to, another origin.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; \
    img-src 'self' data: blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const PLOTLY: &str = "plotly.js";

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/http/cockpit");

/// Each file's bytes and entity tag, by path.
static FILES: LazyLock<HashMap<String, (&[u8], String)>> = LazyLock::new(|| {
    let mut files = vec![(PLOTLY.to_owned(), include_bytes!(concat!(env!("OUT_DIR"), "/plotly.js.gz")).as_slice())];
    let mut folders = vec![&FOLDER];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        files.extend(folder.files().map(|file| (file.path().to_string_lossy().replace('\\', "/"), file.contents())));
    }
    let tag = |bytes| format!("\"{}\"", hex::encode(&Sha256::digest(bytes)[..12]));
    files.into_iter().map(|(path, bytes)| (path, (bytes, tag(bytes)))).collect()
});

pub(super) fn routes() -> Router<Api> {
    let to_cockpit = || get(async || Redirect::temporary(&format!("{PREFIX}/cockpit/")));
    Router::new()
        .route("/", to_cockpit())
        .route(PREFIX, to_cockpit())
        .route(&format!("{PREFIX}/cockpit"), to_cockpit())
        .route(&format!("{PREFIX}/cockpit/"), get(async |headers: HeaderMap| file("index.html", &headers)))
        .route(
            &format!("{PREFIX}/cockpit/{{*path}}"),
            get(async |Path(path): Path<String>, headers: HeaderMap| file(&path, &headers)),
        )
}

/// A browser asks each time whether its copy is current, so an upgrade never mixes old and new files.
fn file(path: &str, request: &HeaderMap) -> Result<Response, Problem> {
    let (bytes, tag) = FILES.get(path).ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "there is no such file"))?;
    let media_type = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("json") => "application/json",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::ETAG, tag),
        (header::CACHE_CONTROL, "no-cache"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    if request.get(header::IF_NONE_MATCH).is_some_and(|known| known == tag) {
        return Ok((StatusCode::NOT_MODIFIED, headers).into_response());
    }
    let mut response = (headers, *bytes).into_response();
    if path == PLOTLY {
        response.headers_mut().insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    }
    Ok(response)
}
