//! A scan's messages, examined, in batches. Where reading holds nothing, that goes on ahead of the
//! caller, on every core.

use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::{self, Receiver, Sender};

use crate::broker::{Coverage, Read, Scan, Source};
use crate::error::{Doing, Error, Result};
use crate::replay::examine::{Examination, Examined, Examiner};

/// Each batch costs several syncs, so portions gather up to this weight of selected messages,
/// or for this long.
const GATHERED_WEIGHT: usize = 4 << 20;
const GATHERING: Duration = Duration::from_millis(40);
/// Below this, handing a batch to another thread costs more than it saves.
const HANDED_OFF_FROM: usize = 64;

pub enum Batch {
    Examined(Vec<Examined>),
    Full(String),
    End(Coverage),
}

#[derive(Default)]
pub struct Batches {
    ahead: Option<Receiver<Result<Batch>>>,
}

impl Batches {
    /// Reading ahead ends at `enough` matches, as of the first call.
    pub async fn next(
        &mut self,
        scan: &dyn Scan,
        examiner: &Arc<Examiner>,
        enough: Option<u64>,
    ) -> Result<Batch> {
        let examiner = Arc::clone(examiner);
        if let Some(source) = scan.source() {
            let ahead = self.ahead.get_or_insert_with(|| {
                let (out, ahead) = mpsc::channel(1);
                tokio::task::spawn_blocking(move || read_ahead(&*source, &examiner, enough, &out));
                ahead
            });
            let ended = || Error::failed("the reading of the messages ended early");
            return ahead.recv().await.ok_or_else(ended)?;
        }
        let examined = match scan.read().await? {
            Read::Full(why) => return Ok(Batch::Full(why)),
            Read::End(coverage) => return Ok(Batch::End(coverage)),
            Read::Letters(letters) if letters.len() < HANDED_OFF_FROM => {
                examiner.all(letters, true)
            }
            Read::Letters(letters) => {
                let work = tokio::task::spawn_blocking(move || examiner.all(letters, true));
                work.await.doing(|| "reading messages")?
            }
        };
        examined.map(Batch::Examined)
    }
}

fn read_ahead(
    source: &(dyn Source + 'static),
    examiner: &Examiner,
    enough: Option<u64>,
    out: &Sender<Result<Batch>>,
) {
    let (mut gathered, mut weight, mut since) = (Vec::new(), 0, Instant::now());
    let mut matches = 0;
    let send = |batch| out.blocking_send(batch).is_ok();
    let gather = |portion: &mut Vec<Examined>| {
        for examined in &*portion {
            if let Examination::Wanted(draft) = &examined.finding {
                weight += draft.weight;
                matches += u64::from(draft.matches);
            }
        }
        gathered.append(portion);
        if weight >= GATHERED_WEIGHT || since.elapsed() >= GATHERING && !gathered.is_empty() {
            send(Ok(Batch::Examined(mem::take(&mut gathered))));
            (weight, since) = (0, Instant::now());
        }
        Ok(!out.is_closed() && enough.is_none_or(|enough| matches < enough))
    };
    let one_lane = enough.is_some() && examiner.minds_reading_ahead();
    let end = source.in_lanes(one_lane, |letters| examiner.all(letters, false), gather);
    if !gathered.is_empty() {
        send(Ok(Batch::Examined(gathered)));
    }
    if let Some(end) = end.transpose() {
        send(end.map(Batch::End));
    }
}
