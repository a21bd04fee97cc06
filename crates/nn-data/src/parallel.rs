//! Work on several threads.

use std::collections::VecDeque;
use std::sync::{Mutex, mpsc};
use std::{iter, thread};

use crate::Result;

/// How many chunks a helper is given ahead.
const BACKLOG: usize = 3;

/// A chunk's place in the order.
enum Slot<T> {
    Parsed(T),
    WithHelper(usize),
}

/// Takes chunks from `next` and passes them through `parse` to `join`, in order and up to the first
/// error. Only `parse` runs on other threads, and only for the chunks that come with `true`, which
/// says that one is worth handing over. This thread parses too, whenever the helpers have enough.
pub(crate) fn in_order<T: Send>(
    threads: usize,
    mut next: impl FnMut() -> Result<Option<(T, bool)>>,
    parse: impl Fn(T) -> T + Sync,
    mut join: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    const LIVES: &str = "a helper lives until its channel closes";
    let parse = &parse;
    thread::scope(|scope| {
        let start = || {
            let ((give, chunks), (finish, parsed)) = (mpsc::channel(), mpsc::channel());
            let work = move || chunks.iter().try_for_each(|c| finish.send(parse(c)).ok());
            thread::Builder::new().spawn_scoped(scope, work).ok().map(|_| (give, parsed, 0))
        };
        let (mut helpers, mut slots) = (Vec::new(), VecDeque::new());
        loop {
            let (chunk, ending) = match next() {
                Ok(Some(chunk)) => (Some(chunk), None),
                end => (None, Some(end.map(drop))),
            };
            if let Some((chunk, is_worth_it)) = chunk {
                if is_worth_it && helpers.len() + 1 < threads {
                    helpers.extend(start());
                }
                match helpers.iter_mut().enumerate().min_by_key(|(_, helper)| helper.2) {
                    Some((index, (give, _, backlog))) if is_worth_it && *backlog < BACKLOG => {
                        give.send(chunk).expect(LIVES);
                        *backlog += 1;
                        slots.push_back(Slot::WithHelper(index));
                    }
                    _ => slots.push_back(Slot::Parsed(parse(chunk))),
                }
            }
            while let Some(slot) = slots.pop_front() {
                join(match slot {
                    Slot::Parsed(parsed) => parsed,
                    Slot::WithHelper(index) => {
                        let (_, parsed, backlog) = &mut helpers[index];
                        let waits = ending.is_some() || slots.len() > 2 * BACKLOG * threads;
                        let parsed =
                            if waits { Ok(parsed.recv().expect(LIVES)) } else { parsed.try_recv() };
                        let Ok(parsed) = parsed else {
                            slots.push_front(slot);
                            break;
                        };
                        *backlog -= 1;
                        parsed
                    }
                })?;
            }
            if let Some(ending) = ending {
                return ending;
            }
        }
    })
}

/// Does `work` on each of `items`, on up to so many `threads`.
pub(crate) fn for_each<T>(
    threads: usize,
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) + Sync,
) {
    let items = Mutex::new(items);
    let share = || iter::from_fn(|| items.lock().ok()?.next()).for_each(&work);
    thread::scope(|scope| {
        for _ in 1..threads {
            // This thread does the share of one that cannot be started.
            thread::Builder::new().spawn_scoped(scope, share).ok();
        }
        share();
    });
}
