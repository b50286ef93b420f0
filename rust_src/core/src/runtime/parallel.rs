//! Loops on the crate's private thread pool.
//!
//! Every loop here can be interrupted between items and reports its progress. `work` is a rough
//! count of the nanoseconds that the whole loop needs: small loops, and loops inside other loops,
//! stay on the calling thread. Results and errors never depend on the number of threads.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};

use super::interrupt::{self, POLL, Progress, StopSignal, checkpoint};
use super::memory;
use crate::{Error, Result};

/// Below this many nanoseconds, waking a thread costs more than it saves.
const SMALL_WORK: usize = 300_000;

/// The most consecutive items that a thread takes at once.
const LONGEST_RUN: usize = 512;

struct Pool {
    process: u32,
    /// The calling thread works too, so there is one helper fewer than threads.
    helpers: Option<rayon::ThreadPool>,
}

fn requested_threads() -> usize {
    let from = |name| {
        std::env::var(name)
            .ok()?
            .trim()
            .parse()
            .ok()
            .filter(|&count| count > 0)
    };
    from("TAILCAUSAL_NUM_THREADS")
        .or_else(|| from("OMP_NUM_THREADS"))
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// A forked child inherits the pool but not its threads, so it builds its own. No lock guards
/// this, because a lock held at the moment of the fork would stay held in the child.
fn helpers() -> Option<&'static rayon::ThreadPool> {
    static POOL: AtomicPtr<Pool> = AtomicPtr::new(ptr::null_mut());
    let process = std::process::id();
    // SAFETY: POOL is null or points to a leaked Pool, which is never freed or changed.
    let known = unsafe { POOL.load(Ordering::Acquire).as_ref() };
    let pool = known
        .filter(|pool| pool.process == process)
        .unwrap_or_else(|| {
            memory::expect_large_scratch();
            let count = requested_threads() - 1;
            let builder = rayon::ThreadPoolBuilder::new()
                .num_threads(count)
                .thread_name(|index| format!("tailcausal-{index}"));
            let helpers = (count > 0).then(|| builder.build().ok()).flatten();
            let pool: &Pool = Box::leak(Box::new(Pool { process, helpers }));
            POOL.store(ptr::from_ref(pool).cast_mut(), Ordering::Release);
            pool
        });
    pool.helpers.as_ref()
}

/// The number of threads that a large loop uses.
pub fn threads() -> usize {
    1 + helpers().map_or(0, rayon::ThreadPool::current_num_threads)
}

thread_local! {
    static IN_LOOP: Cell<bool> = const { Cell::new(false) };
}

struct InLoop {
    nested: bool,
}

impl InLoop {
    fn enter() -> Self {
        Self {
            nested: IN_LOOP.replace(true),
        }
    }
}

impl Drop for InLoop {
    fn drop(&mut self) {
        IN_LOOP.set(self.nested);
    }
}

/// Calls `body` on every item, with scratch space that each thread makes once.
///
/// An item should take between 10 microseconds and half a second; longer ones call
/// [`checkpoint`] themselves. If several items fail, the error is that of the first.
pub fn for_each_with<I, S>(
    mut items: I,
    work: usize,
    scratch: impl Fn() -> Result<S> + Sync,
    body: impl Fn(&mut S, I::Item) -> Result<()> + Sync,
) -> Result<()>
where
    I: ExactSizeIterator + Send,
{
    let total = items.len();
    if work < SMALL_WORK || total < 2 {
        let mut space = scratch()?;
        return items.try_for_each(|item| body(&mut space, item));
    }

    let queue = Mutex::new((items.enumerate(), None::<(usize, Error)>));
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let pool = (!IN_LOOP.get()).then(helpers).flatten();
    let threads = 1 + pool.map_or(0, rayon::ThreadPool::current_num_threads);
    let next = |run: &mut VecDeque<(usize, I::Item)>| {
        let (items, failure) = &mut *lock();
        if run.is_empty() {
            // Neighbouring items write to one page of a fresh result, which two threads would
            // both have to clear. Runs shrink towards the end, so the threads finish together.
            let count = (items.len() / (4 * threads)).clamp(1, LONGEST_RUN);
            run.extend(items.take(count));
        }
        let is_wanted = |place: usize| failure.as_ref().is_none_or(|(first, _)| place < *first);
        run.pop_front().filter(|(place, _)| is_wanted(*place))
    };
    let drain = || {
        let state = InLoop::enter();
        let (mut position, mut run) = (0, VecDeque::new());
        let outcome = scratch().and_then(|mut space| {
            while let Some((done, item)) = next(&mut run) {
                position = done;
                if !state.nested {
                    interrupt::report(Progress { done, total });
                }
                checkpoint()?;
                body(&mut space, item)?;
            }
            Ok(())
        });
        if let Err(error) = outcome {
            let failure = &mut lock().1;
            if failure.as_ref().is_none_or(|(first, _)| position < *first) {
                *failure = Some((position, error));
            }
        }
    };

    match pool {
        Some(pool) => share(pool, total - 1, &drain),
        None => drain(),
    }
    checkpoint()?;
    lock().1.take().map_or(Ok(()), |(_, error)| Err(error))
}

/// Runs `drain` here and on up to `most` helpers. This thread keeps polling the observer while it
/// waits for them, which rayon's own blocking calls would not do.
fn share(pool: &rayon::ThreadPool, most: usize, drain: &(dyn Fn() + Sync)) {
    let signal = &StopSignal::of_this_thread();
    let (working, finished) = channel::<()>();
    pool.in_place_scope(|scope| {
        for _ in 0..pool.current_num_threads().min(most) {
            let working = working.clone();
            scope.spawn(move |_| {
                signal.obey(drain);
                drop(working);
            });
        }
        drop(working);
        drain();
        while finished.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            // A stop reaches the helpers through the signal, and the caller checks again.
            let _ = checkpoint();
        }
    });
}

/// Calls `body` on every item. See [`for_each_with`].
pub fn for_each<I>(items: I, work: usize, body: impl Fn(I::Item) -> Result<()> + Sync) -> Result<()>
where
    I: ExactSizeIterator + Send,
{
    for_each_with(items, work, || Ok(()), |(), item| body(item))
}

/// Collects `body(0)` to `body(count - 1)` in order. See [`for_each_with`].
pub fn map<T: Send>(
    count: usize,
    work: usize,
    body: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut slots = memory::collect((0..count).map(|_| None))?;
    for_each(slots.iter_mut().enumerate(), work, |(index, slot)| {
        *slot = Some(body(index)?);
        Ok(())
    })?;
    Ok(slots.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::watch;

    #[test]
    fn map_keeps_the_order_of_its_items() {
        let squares = map(1000, usize::MAX, |i| Ok(i * i)).unwrap();
        assert!(
            squares
                .iter()
                .enumerate()
                .all(|(i, &square)| square == i * i)
        );
    }

    #[test]
    fn the_first_failure_is_the_one_reported() {
        let outcome = map(1000, usize::MAX, |i| match i {
            0..400 => Ok(()),
            _ => Err(Error::at("{}", [i])),
        });
        assert_eq!(outcome, Err(Error::at("{}", [400])));
    }

    #[test]
    fn an_observer_stops_items_that_would_never_end() {
        let endless = |_| -> Result<()> {
            loop {
                checkpoint()?;
            }
        };
        let outcome = watch(|_| false, || map(4, usize::MAX, endless));
        assert_eq!(outcome, Err(Error::Interrupted));
    }
}
