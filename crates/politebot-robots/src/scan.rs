//! Searches in short lines.
//!
//! A loop that stops at a different place in each line is mispredicted in each line, which costs
//! more than all else in parsing. So these look at a fixed window, which may reach into later lines.

use wide::i8x16;

/// Sixteen bytes, of which those past ASCII are negative.
#[derive(Clone, Copy)]
pub(crate) struct Bytes(i8x16);

impl Bytes {
    #[inline(always)]
    pub(crate) fn are(self, byte: u8) -> i8x16 {
        self.0.simd_eq(i8x16::splat(byte as i8))
    }

    #[inline(always)]
    pub(crate) fn are_outside(self, first: u8, last: u8) -> i8x16 {
        self.0.simd_lt(i8x16::splat(first as i8)) | self.0.simd_gt(i8x16::splat(last as i8))
    }
}

/// The place of the first byte that `wanted` picks, or the length of the text.
///
/// `WINDOW` is 16, 32, 48 or 64: enough to hold the answer most of the time.
#[inline(always)]
pub(crate) fn position<const WINDOW: usize>(
    text: &[u8],
    wanted: impl Fn(Bytes) -> i8x16 + Copy,
) -> usize {
    let Some(window) = text.first_chunk::<WINDOW>() else {
        return position_by_chunks(text, wanted);
    };
    let mut found = 0;
    for (nth, chunk) in window.as_chunks().0.iter().enumerate() {
        found |= hits(chunk, wanted) << (16 * nth);
    }
    match found {
        0 => WINDOW + position_by_chunks(&text[WINDOW..], wanted),
        _ => found.trailing_zeros() as usize,
    }
}

#[inline(never)]
fn position_by_chunks(text: &[u8], wanted: impl Fn(Bytes) -> i8x16 + Copy) -> usize {
    let first_in = |chunk| (hits(chunk, wanted) | 1 << 16).trailing_zeros() as usize;
    let Some(last) = text.last_chunk() else {
        let mut padded = [0; 16];
        padded[..text.len()].copy_from_slice(text);
        return text.len().min(hits(&padded, wanted).trailing_zeros() as usize);
    };
    for (nth, chunk) in text.as_chunks().0.iter().enumerate() {
        if let at @ ..16 = first_in(chunk) {
            return 16 * nth + at;
        }
    }
    text.len() - 16 + first_in(last)
}

#[inline(always)]
fn hits(chunk: &[u8; 16], wanted: impl Fn(Bytes) -> i8x16) -> u64 {
    u64::from(wanted(Bytes(i8x16::from_array(chunk.map(u8::cast_signed)))).to_bitmask())
}
