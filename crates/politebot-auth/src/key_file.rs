//! Keys on disk: this crate's only I/O.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use zeroize::Zeroizing;

use crate::{Error, Key, Result};

const MAX_FILE_BYTES: usize = 64 * 1024;

impl Key {
    /// Reads a JWK or PKCS#8 PEM file.
    pub fn load(path: impl AsRef<Path>) -> Result<Key> {
        let path = path.as_ref();
        read(path).map_err(|cause| Error::KeyFile { path: path.into(), cause })
    }

    /// Writes the key to a new file that only its owner can read (mode 0600 on Unix): as PEM if
    /// the name ends in `.pem`, else as a JWK. An existing file is never overwritten.
    pub fn save_new(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let is_pem = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("pem"));
        let text = if is_pem { self.to_pem()? } else { self.to_jwk() };
        create(path, &text).map_err(|cause| Error::KeyFile { path: path.into(), cause })
    }
}

fn read(path: &Path) -> io::Result<Key> {
    // Sized once, so that growing leaves no copy of the secret behind.
    let mut bytes = Zeroizing::new(Vec::with_capacity(MAX_FILE_BYTES + 1));
    File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let key = if bytes.len() > MAX_FILE_BYTES {
        Err(Error::Key("it is over the limit of 64 KiB"))
    } else {
        str::from_utf8(&bytes).map_err(|_| Error::Key("it is not UTF-8 text")).and_then(Key::parse)
    };
    key.map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

fn create(path: &Path, text: &str) -> io::Result<()> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.open(path)?;
    file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).inspect_err(|_| {
        // Half a key would block the next attempt.
        let _ = fs::remove_file(path);
    })
}
