//! A row's JSON as it waits in memory. A command keeps every row, and scattered marks take about
//! 18 bytes each as text, so long rows are kept compressed.

use bytes::Bytes;

use crate::error::{Doing, Result};

const PACKED_FROM: usize = 4096;

#[derive(Clone)]
pub enum RowText {
    Plain(Bytes),
    Packed { bytes: Bytes, length: usize },
}

impl RowText {
    pub fn of(text: &[u8]) -> Self {
        let length = text.len();
        match (length >= PACKED_FROM).then(|| zstd::bulk::compress(text, 1)) {
            Some(Ok(packed)) => Self::Packed {
                bytes: Bytes::copy_from_slice(&packed),
                length,
            },
            _ => Self::Plain(Bytes::copy_from_slice(text)),
        }
    }

    pub fn unpacked(self) -> Result<Bytes> {
        match self {
            Self::Plain(text) => Ok(text),
            Self::Packed { bytes, length } => zstd::bulk::decompress(&bytes, length)
                .map(Bytes::from)
                .doing(|| "cannot unpack a row of the ledger"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scattered_marks_shrink_to_under_a_third_and_come_back_whole() {
        let pairs = (300_000..302_000).map(|n| (n * 10, n * 10 + 1));
        let text = serde_json::to_vec(&pairs.collect::<Vec<_>>()).unwrap();
        let row = RowText::of(&text);
        assert!(matches!(&row, RowText::Packed { bytes, .. } if bytes.len() < text.len() / 3));
        assert_eq!(row.unpacked().unwrap(), text);
        assert_eq!(RowText::of(b"{}").unpacked().unwrap(), "{}");
    }
}
