//! How records are stored: a format version, the value as [postcard](https://docs.rs/postcard), and a CRC-32 of both.
//!
//! Postcard names no fields, so a stored type's layout is fixed for its version. Enums may only grow at the end.

use politebot_store::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

/// The format that this release writes.
pub const FORMAT_VERSION: u8 = 1;

/// Encodes a record.
///
/// # Panics
///
/// If the value cannot be serialised, as with a time before 1970.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(256);
    bytes.push(FORMAT_VERSION);
    let mut bytes = postcard::to_extend(value, bytes).expect("a record serialises");
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// Decodes the record that was stored under `key`.
pub fn decode<T: DeserializeOwned>(key: &str, bytes: &[u8]) -> Result<T, Error> {
    let place = || format!("record {key:?}");
    let intact =
        bytes.split_last_chunk().filter(|(body, sum)| crc32fast::hash(body).to_le_bytes() == **sum);
    match intact.and_then(|(body, _)| body.split_first()) {
        Some((&FORMAT_VERSION, value)) => postcard::from_bytes(value)
            .map_err(|error| Error::Damaged { place: place(), cause: error.to_string() }),
        Some((&found, _)) => {
            Err(Error::Newer { place: place(), found: found.into(), known: FORMAT_VERSION.into() })
        }
        None => Err(Error::Damaged { place: place(), cause: "its checksum is wrong".into() }),
    }
}

/// A fingerprint that stays the same in every release.
pub fn digest(parts: &[&[u8]]) -> u64 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u32).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize()[..8].iter().fold(0, |digest, &byte| digest << 8 | u64::from(byte))
}
