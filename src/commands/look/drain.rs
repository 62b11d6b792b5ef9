//! Taking a scan's messages to a look's result.

use std::sync::{Arc, Weak};

use super::Seen;
use crate::broker::{Coverage, Letter, Read, Scan, Source};
use crate::commands::context::Context;
use crate::error::{Doing, Result};
use crate::ui::Progress;

/// Gives the selected ones of some letters, each prepared. It runs on any thread.
pub type Sieve<T> = Arc<dyn Fn(Vec<Letter>) -> Result<Vec<T>> + Send + Sync>;
pub type Take<S, T> = Box<dyn FnMut(&mut S, &mut Vec<T>) -> Result<()> + Send>;

pub struct Sink<S, T> {
    /// Gone once nobody waits for the look.
    pub progress: Weak<Progress>,
    pub sieve: Sieve<T>,
    pub limit: u64,
    pub one_lane: bool,
    pub seen: Seen,
    pub state: S,
    pub take: Take<S, T>,
}

impl<S: Send + 'static, T: 'static> Sink<S, T> {
    pub async fn drain(self, context: &Context, scan: &dyn Scan) -> Result<Self> {
        match scan.source() {
            Some(source) => context.until_interrupted(self.in_lanes(source)).await,
            None => self.holding(context, scan).await,
        }
    }

    /// Takes what was selected of `read` more messages, and says whether to read on.
    fn absorb(&mut self, read: usize, selected: &mut Vec<T>) -> Result<bool> {
        let (seen, found) = (&mut self.seen, selected.len() as u64);
        let taken = found.min(self.limit - seen.selected);
        seen.read += read as u64;
        seen.selected += taken;
        if taken > 0 {
            selected.truncate(taken as usize);
            (self.take)(&mut self.state, selected)?;
        }
        let has_enough = seen.selected == self.limit;
        seen.limited =
            has_enough && (taken < found || seen.depth.is_none_or(|depth| seen.read < depth));
        let progress = self.progress.upgrade();
        let shown = progress.map(|progress| progress.update(seen.read, seen.depth, ""));
        Ok(shown.is_some() && !has_enough)
    }

    async fn in_lanes(mut self, source: Arc<dyn Source>) -> Result<Self> {
        let sieve = Arc::clone(&self.sieve);
        blocking(move || {
            let end = source.in_lanes(
                self.one_lane,
                |letters| Ok((letters.len(), sieve(letters)?)),
                |(read, selected)| self.absorb(*read, selected),
            )?;
            if let Some(Coverage::Partial(why)) = end {
                self.seen.cut_short = Some(why);
            }
            Ok(self)
        })
        .await
    }

    /// Each batch is worked through while the next one is read.
    async fn holding(mut self, context: &Context, scan: &dyn Scan) -> Result<Self> {
        let mut ahead = None;
        loop {
            let read = match ahead.take() {
                // Keeping the batch before may have made room.
                None | Some(Read::Full(_)) => context.until_interrupted(scan.read()).await?,
                Some(read) => read,
            };
            let letters = match read {
                Read::Letters(letters) => letters,
                Read::End(Coverage::Complete) => return Ok(self),
                Read::Full(why) | Read::End(Coverage::Partial(why)) => {
                    self.seen.cut_short = Some(why);
                    return Ok(self);
                }
            };
            // Reading can spend a message's deliveries, so none is read that may not be needed.
            let needs_more = self.seen.selected + (letters.len() as u64) < self.limit;
            let absorbing = blocking(move || {
                let mut selected = (self.sieve)(letters.clone())?;
                Ok((self.absorb(letters.len(), &mut selected)?, letters, self))
            });
            let reading = async {
                if needs_more {
                    scan.read().await.map(Some)
                } else {
                    Ok(None)
                }
            };
            let both = async { tokio::try_join!(absorbing, reading) };
            let (reads_on, letters);
            ((reads_on, letters, self), ahead) = context.until_interrupted(both).await?;
            scan.keep(letters).await?;
            if !reads_on {
                return Ok(self);
            }
        }
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let work = tokio::task::spawn_blocking(work);
    work.await.doing(|| "cannot examine the messages")?
}
