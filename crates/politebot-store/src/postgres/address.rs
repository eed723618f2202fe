//! A `postgres://` address, read as libpq reads it.

use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

pub(super) struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

/// The address without user, password or options.
pub(super) fn shown(address: &str) -> String {
    // An `@` after a `?` is part of some password, and which one cannot be told.
    let (before_options, options) = address.split_once('?').unwrap_or((address, ""));
    match before_options.split_once("://") {
        Some((_, rest)) if !options.contains('@') => {
            format!("postgres://{}", rest.rsplit('@').next().unwrap_or(""))
        }
        _ => "postgres://...".to_owned(),
    }
}

impl Address {
    pub(super) fn parse(address: &str) -> Result<Self, String> {
        let (base, options) = address.split_once('?').unwrap_or((address, ""));
        let (mut mode, mut root_file, mut others) = ("prefer", None, Vec::new());
        for option in options.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some(("sslmode", value)) => mode = value,
                Some(("sslrootcert", value)) => {
                    root_file = Some(percent_decode_str(value).decode_utf8_lossy())
                }
                _ => others.push(option),
            }
        }
        // The parser's own message could quote a piece of the password.
        let mut config: Config = format!("{base}?{}", others.join("&")).parse().map_err(|_| {
            "expected postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTIONS, with known options and percent-encoded punctuation"
        })?;
        config.ssl_mode(match mode {
            "disable" => SslMode::Disable,
            "allow" | "prefer" if root_file.is_none() => SslMode::Prefer,
            "allow" | "prefer" | "require" | "verify-ca" | "verify-full" => SslMode::Require,
            _ => return Err("sslmode must be disable, prefer, require or verify-full".into()),
        });
        if let (None, Some(password)) = (config.get_password(), std::env::var_os("PGPASSWORD")) {
            config.password(password.into_encoded_bytes());
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(Duration::from_secs(10));
        }
        let roots = match root_file.as_deref() {
            None if !mode.starts_with("verify") => None,
            None | Some("system") => Some(rustls_native_certs::load_native_certs().certs),
            Some(file) => {
                let certificates = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
                Some(certificates.map_err(|error| format!("sslrootcert {file}: {error}"))?)
            }
        };
        Ok(Self {
            config,
            tls: MakeRustlsConnect::new(tls(roots).map_err(|error| error.to_string())?),
        })
    }
}

fn tls(roots: Option<Vec<CertificateDer<'static>>>) -> Result<ClientConfig, rustls::Error> {
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    let unverified = AnyCertificate(provider.signature_verification_algorithms);
    let builder = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()?;
    let builder = match roots {
        Some(roots) => {
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(roots);
            builder.with_root_certificates(store)
        }
        None => builder.dangerous().with_custom_certificate_verifier(Arc::new(unverified)),
    };
    Ok(builder.with_no_client_auth())
}

/// Encrypts without checking who answers, which is what libpq's `prefer` and `require` mean.
#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
