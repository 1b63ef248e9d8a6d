//! TLS on the same port, for HTTPS pages in browsers that refuse them a plain WebSocket.

use rustls::{
    ServerConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use std::{path::Path, sync::Arc};
use tabwire_base::{Code, Error, Result, settings::TlsFiles};
use tokio_rustls::TlsAcceptor;

/// No HTTP request starts with this byte.
pub const HANDSHAKE: u8 = 0x16;

/// Marks a request that came by TLS.
#[derive(Clone)]
pub struct Secure;

/// The files are read for each handshake, so a renewed certificate needs no restart.
pub fn acceptor(TlsFiles { certificate, key }: &TlsFiles) -> Result<TlsAcceptor> {
    let unfit = |path: &Path, cause: &dyn std::fmt::Display| {
        let what = format!("a page came by TLS, but {} does not serve: {cause}", path.display());
        Error::new(Code::BadSettings, what, "run `tabwire tls`, or name PEM files under [tls]")
    };
    let chain = CertificateDer::pem_file_iter(certificate)
        .and_then(Iterator::collect)
        .map_err(|cause| unfit(certificate, &cause))?;
    let secret = PrivateKeyDer::from_pem_file(key).map_err(|cause| unfit(key, &cause))?;
    let provider = CryptoProvider::get_default().ok_or_else(|| Error::internal("TLS has no provider"))?;
    let config = ServerConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(Error::internal)?
        .with_no_client_auth()
        .with_single_cert(chain, secret);
    Ok(Arc::new(config.map_err(|cause| unfit(certificate, &cause))?).into())
}
