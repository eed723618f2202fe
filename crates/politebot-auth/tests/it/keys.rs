use politebot_auth::{Directory, Error, Key, PublicKey};

use crate::key;

// Seed 1 repeated, in the layout that OpenSSL writes.
const PEM_BODY: &str = "MC4CAQAwBQYDK2VwBCIEIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB";
const D: &str = "AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQE";
const X: &str = "iojj3XQJ8ZX9UtstPLpdcspnCb8dlBIb83SIAbQPb1w";

fn pem() -> String {
    format!("-----BEGIN PRIVATE KEY-----\n{PEM_BODY}\n-----END PRIVATE KEY-----\n")
}

fn jwk() -> String {
    format!(r#"{{"kty":"OKP","crv":"Ed25519","d":"{D}","x":"{X}"}}"#)
}

#[test]
fn keys_are_read_as_people_save_them() {
    for text in [
        pem(),
        pem().replace('\n', "\r\n"),
        format!("The bot's key\n\n  {}\nKeep it safe", pem().replace('\n', "\n  ")),
        jwk(),
        format!("\u{feff}\n{}\n", jwk()),
        format!(r#"{{"keys":[{}]}}"#, jwk()),
        jwk().replace(D, &format!("{D}=")),
    ] {
        assert_eq!(Key::parse(&text).unwrap().public(), key(1).public(), "{text}");
    }
}

#[test]
fn bad_keys_name_the_cause_and_show_no_secret() {
    for (text, cause) in [
        (String::new(), "neither"),
        (jwk().replace('}', ""), "not valid JSON"),
        (jwk().replace("Ed25519", "X25519"), "curve Ed25519"),
        (jwk().replace(D, &D[..40]), "\"d\" is not 32 bytes"),
        (jwk().replace(D, &D.replacen("AQ", "Ag", 1)), "does not belong"),
        (Directory::new([key(1).public()]).to_json(), "public key"),
        (pem().replace("PRIVATE", "ENCRYPTED PRIVATE"), "encrypted"),
        (pem().replace("K2Vw", "K2Vu"), "not an Ed25519 key"),
    ] {
        let error = Key::parse(&text).unwrap_err();
        let shown = format!("{error} {error:?}");
        assert!(shown.contains(cause) && !shown.contains("QEBAQ"), "{shown}");
    }
}

#[test]
fn debug_shows_only_the_thumbprint() {
    let expected = format!("Key {{ thumbprint: {:?}, .. }}", key(1).public().thumbprint());
    assert_eq!(format!("{:?}", key(1)), expected);
}

#[test]
fn files_are_private_and_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["bot.jwk", "bot.PEM"] {
        let path = folder.path().join(name);
        key(1).save_new(&path).unwrap();
        let again = Key::generate().unwrap().save_new(&path).unwrap_err();
        assert!(
            matches!(again, Error::KeyFile { cause, .. } if cause.kind() == std::io::ErrorKind::AlreadyExists)
        );
        assert_eq!(Key::load(&path).unwrap().public(), key(1).public());
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
    }
    assert_eq!(std::fs::read_to_string(folder.path().join("bot.PEM")).unwrap(), pem());
}

#[test]
fn a_huge_file_is_refused_by_name() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, " ".repeat(70_000)).unwrap();
    let message = Key::load(&file).unwrap_err().to_string();
    assert!(message.contains("64 KiB") && message.contains(file.path().to_str().unwrap()));
}

#[test]
fn a_key_that_anyone_can_sign_for_is_refused() {
    let mut identity = [0; 32];
    identity[0] = 1;
    assert!(PublicKey::from_bytes(&identity).is_err());
}
