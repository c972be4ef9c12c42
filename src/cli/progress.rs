//! Shows progress on standard error: a bar on a terminal, and an occasional line in a log.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, HumanDuration, ProgressBar, ProgressStyle};

use crate::domain::progress::{Progress, Unit};

const LINE_EVERY: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Display(Mutex<Option<Task>>);

struct Task {
    name: String,
    bar: ProgressBar,
    last_line: Instant,
}

impl Display {
    /// Takes the bar off the screen.
    pub fn clear(&self) {
        if let Some(task) = self.task().take() {
            task.bar.finish_and_clear();
        }
    }

    fn task(&self) -> MutexGuard<'_, Option<Task>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Progress for Display {
    fn update(&self, name: &str, done: u64, total: Option<u64>, unit: Unit) {
        let mut current = self.task();
        let is_new = current.as_ref().is_none_or(|task| task.name != name);
        if let Some(ended) = current.take_if(|_| is_new) {
            ended.bar.finish_and_clear();
        }
        let task = current.get_or_insert_with(|| Task {
            name: name.into(),
            bar: bar(name, total, unit),
            last_line: Instant::now(),
        });
        task.bar.set_length(total.unwrap_or(0));
        task.bar.set_position(done);
        if !std::io::stderr().is_terminal() && (is_new || task.last_line.elapsed() >= LINE_EVERY) {
            task.last_line = Instant::now();
            let amount =
                |count: u64| if unit == Unit::Bytes { HumanBytes(count).to_string() } else { count.to_string() };
            let of_total = total
                .map(|total| format!(" of {}, about {} left", amount(total), HumanDuration(task.bar.eta())))
                .unwrap_or_default();
            let state = if is_new { String::new() } else { format!(": {}{of_total}", amount(done)) };
            drop(writeln!(std::io::stderr(), "{name}{state}"));
        }
    }
}

fn bar(name: &str, total: Option<u64>, unit: Unit) -> ProgressBar {
    let template = match (total, unit) {
        (Some(_), Unit::Bytes) => "{spinner} {msg} {bar:30} {bytes}/{total_bytes}, {eta} left",
        (Some(_), Unit::Items) => "{spinner} {msg} {bar:30} {pos}/{len}, {eta} left",
        (None, Unit::Bytes) => "{spinner} {msg} {bytes}",
        (None, Unit::Items) => "{spinner} {msg} {pos}",
    };
    let bar = ProgressBar::new(0)
        .with_message(name.to_owned())
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"));
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}
