//! Stopping a question from another thread, without changing the project.

use salsa::{CancellationToken, Database};

use crate::Project;

/// Stops the [`Project::interruptible`] question that one project, and none of its clones, is running.
#[derive(Clone, Debug)]
pub struct Interrupter(CancellationToken);

impl Interrupter {
    /// Stops the running question soon. If there is none it stops the next, so call it only while one runs.
    pub fn interrupt(&self) {
        self.0.cancel();
    }
}

impl Project {
    /// A handle for another thread.
    pub fn interrupter(&self) -> Interrupter {
        Interrupter(self.db.cancellation_token())
    }

    /// Like [`Self::cancellable`], and an [`Interrupter`] can stop it too. `question` must ask only this project.
    ///
    /// What was finished is kept, so asking again goes on from there.
    pub fn interruptible<T>(&self, question: impl FnOnce(&Self) -> T) -> Option<T> {
        // salsa forgets an interruption when its outermost query ends, so all of the question counts as one.
        self.cancellable(|project| salsa::attach(&project.db, || question(project)))
    }
}
