//! A meter that limits nothing, and keeps what passed through it.

use std::sync::Mutex;

use futures::future::BoxFuture;
use skillmill::domain::error::Result;
use skillmill::models::meter::{Account, Meter, Usage};

/// A call that was not answered has no usage.
#[derive(Default)]
pub struct Calls(Mutex<Vec<Option<Usage>>>);

impl Calls {
    pub fn take(&self) -> Vec<Option<Usage>> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl Meter for Calls {
    fn measure<'a>(
        &'a self,
        _: &'a Account,
        _: Usage,
        call: BoxFuture<'a, Result<Usage>>,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async {
            let usage = call.await.ok();
            self.0.lock().unwrap().push(usage);
            Ok(())
        })
    }
}
