//! Prometheus metrics: what this process has timed, and the state of the whole system. No label names a user.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::jobs::queues;
use crate::db::sql;
use crate::domain::error::{Context, Result};
use crate::engine::Engine;

type Labels = Vec<(&'static str, String)>;
type Timings = LazyLock<Family<Labels, Histogram, fn() -> Histogram>>;

pub static JOB_SECONDS: Timings = LazyLock::new(timings);
pub static REQUEST_SECONDS: Timings = LazyLock::new(timings);

fn timings() -> Family<Labels, Histogram, fn() -> Histogram> {
    Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.005, 3.0, 11)))
}

/// In the OpenMetrics text format.
pub async fn render(engine: &Engine) -> Result<String> {
    let mut registry = Registry::with_prefix("skillmill");
    registry.register("job_seconds", "Runs of jobs in this process", JOB_SECONDS.clone());
    registry.register("request_seconds", "HTTP requests to this process", REQUEST_SECONDS.clone());
    let mut gauges = |name: &str, help: &str| {
        let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        registry.register(name, help, family.clone());
        move |labels: &[(&'static str, &str)], value: f64| {
            family.get_or_create(&labels.iter().map(|&(name, text)| (name, text.to_owned())).collect()).set(value);
        }
    };
    let jobs = gauges("jobs", "Unfinished jobs");
    let lag = gauges("queue_lag_seconds", "How long the oldest job that is due has waited");
    let paused = gauges("queue_paused", "Whether a queue is paused");
    let workers = gauges("workers", "Processes that take a queue's jobs");
    for queue in queues(engine).await? {
        let kind = ("kind", queue.kind.as_str());
        for (state, count) in [("waiting", queue.waiting), ("running", queue.running), ("failed", queue.failed)] {
            jobs(&[kind, ("state", state)], count as f64);
        }
        lag(&[kind], queue.due_since.map_or(0.0, |since| (chrono::Utc::now() - since).as_seconds_f64()));
        paused(&[kind], f64::from(queue.paused));
        workers(&[kind], queue.workers as f64);
    }
    let figures: Vec<(String, String, f64)> =
        sqlx::query_as(sql!("jobs/figures")).fetch_all(&engine.queue.pool).await?;
    for (name, help, value) in figures {
        let gauge = Gauge::<f64, AtomicU64>::default();
        gauge.set(value);
        registry.register(name, help, gauge);
    }
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).context("writing the metrics")?;
    Ok(text)
}
