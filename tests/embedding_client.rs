//! The embedder against a loopback service and the real local model, and the download behind that model.

use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::json;
use sha2::{Digest, Sha256};
use skillmill::domain::error::{ErrorKind, Result};
use skillmill::domain::progress::{Progress, Silent, Unit};
use skillmill::domain::settings::{EmbeddingSettings, Secret, Settings};
use skillmill::models::download::PinnedFile;
use skillmill::models::embedding::Embedder;

use crate::support::calls::Calls;
use crate::support::model_service::{ModelService, Reply, Request};

fn texts(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

mod remote {
    use super::*;

    fn with_settings(embedding: EmbeddingSettings) -> Result<Embedder> {
        Embedder::new(&Settings { embedding, ..Settings::default() }, Path::new("unused"), Arc::new(Silent))
    }

    fn embedder(service: &ModelService) -> Embedder {
        let (url, model, key) = (Some(service.url()), Some("small".into()), Some(Secret("sk-test".into())));
        with_settings(EmbeddingSettings { url, model, key, ..Default::default() }).unwrap()
    }

    fn numbers(count: usize) -> Vec<String> {
        (0..count).map(|number| number.to_string()).collect()
    }

    /// A vector whose slope is the number in the text.
    fn slopes(request: &Request) -> Reply {
        Reply::Embeddings(request.inputs().iter().map(|text| vec![1.0, text.parse().unwrap_or(0.0)]).collect())
    }

    fn batch_sizes(service: &ModelService) -> Vec<usize> {
        service.requests().iter().map(|request| request.inputs().len()).collect()
    }

    #[tokio::test]
    async fn many_texts_go_in_metered_batches_and_come_back_in_order() {
        let (service, meter) = (ModelService::start(slopes), Calls::default());
        let embedder = embedder(&service);
        embedder.prepare().await.unwrap();
        assert!(embedder.embed(&[], &meter).await.unwrap().is_empty());
        let vectors = embedder.embed(&numbers(300), &meter).await.unwrap();

        assert!(vectors.iter().map(|vector| (vector[1] / vector[0]).round() as usize).eq(0..300));
        assert_eq!(batch_sizes(&service), [128, 128, 44]);
        assert_eq!(meter.take().iter().map(|usage| usage.unwrap().prompt_tokens).sum::<i64>(), 300);
        let request = &service.requests()[0];
        assert_eq!((&*request.path, request.header("authorization")), ("/v1/embeddings", Some("Bearer sk-test")));
        assert_eq!((embedder.model(), embedder.is_local()), ("small", false));
    }

    #[tokio::test]
    async fn vectors_are_ordered_by_index_and_scaled_to_unit_length() {
        let data = json!({ "data": [{ "index": 1, "embedding": [0, 2] }, { "index": 0, "embedding": [3e30, 4e30] }] });
        let (service, meter) = (ModelService::replying([Reply::status(200, data)]), Calls::default());
        let vectors = embedder(&service).embed(&texts(&["four", "eight it"]), &meter).await.unwrap();
        assert!((vectors[0][0] - 0.6).abs() < 1e-6 && vectors[1] == [0.0, 1.0]);
        assert_eq!(meter.take()[0].unwrap().prompt_tokens, 3, "estimated, as the service reported none");
    }

    #[tokio::test]
    async fn nothing_empty_or_very_long_is_sent() {
        let service = ModelService::start(slopes);
        let inputs = texts(&["", " \n\0", " a \n\n b ", &"长".repeat(100_000)]);
        embedder(&service).embed(&inputs, &Calls::default()).await.unwrap();
        assert_eq!(service.requests()[0].inputs(), [".", ".", "a b", &"长".repeat(2048)]);
    }

    #[tokio::test]
    async fn a_smaller_batch_limit_is_found_and_remembered() {
        for (message, expected) in [
            ("batch size is invalid, it should not be larger than 10.", vec![24, 10, 10, 4, 10, 10, 4]),
            ("bad request", vec![24, 12, 6, 6, 6, 6, 6, 6, 6, 6]),
        ] {
            let service = ModelService::start(move |request| match request.inputs().len() {
                ..=10 => slopes(request),
                _ => Reply::error(400, "InvalidParameter", message),
            });
            let embedder = embedder(&service);
            for _ in 0..2 {
                assert_eq!(embedder.embed(&numbers(24), &Calls::default()).await.unwrap().len(), 24);
            }
            assert_eq!(batch_sizes(&service), expected);
        }
    }

    #[tokio::test]
    async fn a_rejection_that_no_size_cures_ends_and_teaches_nothing() {
        let service = ModelService::start(|request| match request.index {
            ..4 => Reply::error(400, "bad_request", "no"),
            _ => slopes(request),
        });
        let embedder = embedder(&service);
        assert_eq!(embedder.embed(&numbers(8), &Calls::default()).await.unwrap_err().kind, ErrorKind::Invalid);
        embedder.embed(&numbers(8), &Calls::default()).await.unwrap();
        assert_eq!(batch_sizes(&service), [8, 4, 2, 1, 8]);
    }

    #[tokio::test]
    async fn texts_are_cut_shorter_for_a_model_with_a_small_context() {
        let service = ModelService::start(|request| match request.inputs()[0].len() {
            ..=600 => slopes(request),
            _ => Reply::error(400, "", "the input length exceeds the context length"),
        });
        embedder(&service).embed(&texts(&[&"x".repeat(5000), "1"]), &Calls::default()).await.unwrap();
        assert!(service.requests().iter().map(|request| request.inputs()[0].len()).eq([2048, 1024, 512]));
    }

    #[tokio::test]
    async fn a_wrong_answer_is_never_passed_on() {
        let indexed =
            |index| json!({ "data": [{ "index": 0, "embedding": [1] }, { "index": index, "embedding": [1] }] });
        for reply in [
            Reply::Embeddings(vec![vec![1.0]]),
            Reply::Embeddings(vec![vec![1.0]; 3]),
            Reply::Embeddings(vec![vec![1.0], vec![0.0]]),
            Reply::Embeddings(vec![vec![1.0], vec![f32::NAN]]),
            Reply::Embeddings(vec![vec![1.0], vec![1.0, 1.0]]),
            Reply::Embeddings(vec![vec![]; 2]),
            Reply::status(200, r#"{"data": [{"embedding": [1]}, {"embedding": [1e300]}]}"#),
            Reply::status(200, indexed(0)),
            Reply::status(200, indexed(2)),
        ] {
            let service = ModelService::replying([reply.clone()]);
            let error = embedder(&service).embed(&numbers(2), &Calls::default()).await.unwrap_err();
            assert_eq!(error.kind, ErrorKind::Invalid, "{reply:?}");
        }
    }

    #[tokio::test]
    async fn an_outage_is_retried_and_a_bad_key_is_not() {
        let (service, meter) =
            (ModelService::replying([Reply::status(503, ""), Reply::status(401, "")]), Calls::default());
        let error = embedder(&service).embed(&numbers(8), &meter).await.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Refused);
        assert!(error.hint.unwrap().contains("SKILLMILL_EMBEDDING_KEY"));
        assert_eq!(meter.take(), [None, None]);
    }

    #[test]
    fn half_a_configuration_is_a_usage_error() {
        for (url, model) in [(Some("http://127.0.0.1/v1"), None), (None, Some("small")), (Some("v1"), Some("small"))] {
            let settings = EmbeddingSettings {
                url: url.map(Into::into),
                model: model.map(Into::into),
                key: None,
                ..Default::default()
            };
            assert_eq!(with_settings(settings).err().unwrap().kind, ErrorKind::Usage);
        }
    }
}

mod download {
    use super::*;

    const CONTENT: &[u8] = b"the weights of a very small model";

    #[derive(Default)]
    struct Recorded(Mutex<Vec<u64>>);

    impl Progress for Recorded {
        fn update(&self, _task: &str, done: u64, _total: Option<u64>, _unit: Unit) {
            self.0.lock().unwrap().push(done);
        }
    }

    fn bytes(status: u16, body: &[u8]) -> Reply {
        Reply::Raw { status, headers: Vec::new(), body: body.to_vec() }
    }

    fn honouring_ranges(request: &Request) -> Reply {
        match request.header("range") {
            Some(range) => bytes(206, &CONTENT[range["bytes=".len()..range.len() - 1].parse().unwrap()..]),
            None => bytes(200, CONTENT),
        }
    }

    async fn fetch(service: &ModelService, folder: &Path, progress: &dyn Progress) -> Result<Vec<u8>> {
        let sha256 = hex::encode(Sha256::digest(CONTENT));
        let file = PinnedFile { name: "weights", bytes: CONTENT.len() as u64, sha256: &sha256 };
        Ok(std::fs::read(file.fetch(&service.url().parse().unwrap(), folder, progress).await?).unwrap())
    }

    fn folder_with_partial(partial: &[u8]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("weights.part"), partial).unwrap();
        folder
    }

    #[tokio::test]
    async fn a_dropped_connection_resumes_with_progress() {
        let service = ModelService::start(|request| match request.index {
            0 => Reply::Dropped(CONTENT[..10].to_vec()),
            _ => honouring_ranges(request),
        });
        let (folder, progress) = (tempfile::tempdir().unwrap(), Recorded::default());
        assert_eq!(fetch(&service, folder.path(), &progress).await.unwrap(), CONTENT);
        assert_eq!(service.requests()[1].header("range"), Some("bytes=10-"));
        let reports = progress.0.into_inner().unwrap();
        assert!(reports.is_sorted() && reports.contains(&10) && reports.ends_with(&[CONTENT.len() as u64]));
    }

    #[tokio::test]
    async fn whatever_an_earlier_run_left_ends_in_the_right_file() {
        for (partial, requests) in [(&CONTENT[..5], 1), (CONTENT, 0), (b"wrong", 2), (&[0; 99], 1)] {
            let (service, folder) = (ModelService::start(honouring_ranges), folder_with_partial(partial));
            assert_eq!(fetch(&service, folder.path(), &Silent).await.unwrap(), CONTENT);
            assert_eq!(service.requests().len(), requests);
        }
    }

    #[tokio::test]
    async fn a_server_without_ranges_restarts_the_file() {
        let (service, folder) = (ModelService::replying([bytes(200, CONTENT)]), folder_with_partial(&CONTENT[..5]));
        assert_eq!(fetch(&service, folder.path(), &Silent).await.unwrap(), CONTENT);
        assert_eq!(service.requests().len(), 1);
    }

    #[tokio::test]
    async fn a_wrong_checksum_leaves_no_file() {
        let service = ModelService::replying([bytes(200, &CONTENT.to_ascii_uppercase())]);
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(fetch(&service, folder.path(), &Silent).await.unwrap_err().kind, ErrorKind::Invalid);
        assert!(!folder.path().join("weights").exists() && !folder.path().join("weights.part").exists());
    }

    #[tokio::test]
    async fn callers_at_the_same_time_download_once() {
        let (service, folder) = (ModelService::start(honouring_ranges), tempfile::tempdir().unwrap());
        let fetches = (0..3).map(|_| fetch(&service, folder.path(), &Silent));
        assert_eq!(futures::future::try_join_all(fetches).await.unwrap(), [CONTENT; 3]);
        assert_eq!(service.requests().len(), 1);
    }
}

#[cfg(feature = "local-embedder")]
mod local {
    use std::sync::LazyLock;

    use super::*;

    static EMBEDDER: LazyLock<Embedder> = LazyLock::new(|| {
        Embedder::new(&Settings::default(), &dirs::cache_dir().unwrap().join("skillmill"), Arc::new(Silent)).unwrap()
    });

    async fn embed(texts: Vec<String>) -> Vec<Vec<f32>> {
        EMBEDDER.embed(&texts, &Calls::default()).await.unwrap()
    }

    fn cosine(one: &[f32], other: &[f32]) -> f32 {
        one.iter().zip(other).map(|(one, other)| one * other).sum()
    }

    /// The figures come from a NumPy implementation of the model, fed by the model's own tokeniser.
    #[tokio::test]
    async fn vectors_match_a_reference() {
        let long = "The build fails on the second run. ".repeat(100_000);
        let cases = [
            ("Book a table for two at seven tonight.", [0.0144, 0.0209, -0.0439, 0.0695, -0.0593, 0.0273]),
            ("帮我写一篇公众号文章，主题是远程办公。", [-0.0906, -0.0074, -0.0478, -0.0688, 0.0328, 0.0112]),
            (" \n", [0.0557, 0.0201, 0.0058, -0.0074, 0.0029, -0.0207]),
            ("ｃａｒｇｏ test --no-run 失败了 🦀𒀀𒀁 naïve", [0.0308, 0.0442, -0.0173, -0.0054, 0.037, -0.0655]),
            (&long, [0.0326, 0.0614, -0.0609, 0.0881, -0.0004, -0.0197]),
        ];
        let vectors = embed(texts(&cases.map(|(text, _)| text))).await;
        for (vector, (_, expected)) in vectors.iter().zip(cases) {
            assert_eq!(vector.len(), 384);
            assert!((cosine(vector, vector) - 1.0).abs() < 1e-5);
            assert!(vector.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 2e-4), "{expected:?}");
        }
    }

    #[tokio::test]
    async fn a_vector_does_not_depend_on_its_batch_or_on_other_callers() {
        let all: Vec<String> = (0..40).map(|n| format!("step {n}: {}", "check the logs ".repeat(n % 7))).collect();
        let alone = all.iter().step_by(5).map(|text| tokio::spawn(embed(vec![text.clone()])));
        let (together, alone) = tokio::join!(embed(all.clone()), futures::future::try_join_all(alone));
        for (together, alone) in together.iter().step_by(5).zip(alone.unwrap()) {
            assert_eq!(together, &alone[0]);
        }
    }

    #[tokio::test]
    async fn the_mirror_is_asked_only_when_the_model_is_needed() {
        let (service, cache) = (ModelService::replying([Reply::status(404, "")]), tempfile::tempdir().unwrap());
        let settings = Settings { model_mirror: Some(service.url()), ..Settings::default() };
        let embedder = Embedder::new(&settings, cache.path(), Arc::new(Silent)).unwrap();
        assert!(embedder.is_local() && service.requests().is_empty());

        assert!(embedder.prepare().await.unwrap_err().hint.unwrap().contains("model_mirror"));
        assert_eq!(service.requests()[0].path, format!("/v1/{}/resolve/main/tokenizer.json", embedder.model()));
    }
}
