//! `tabwire tls`: a certificate for the loopback names, from an authority that can vouch for nothing else.

use crate::say;
use rcgen::{
    BasicConstraints, CertificateParams, CidrSubnet, DistinguishedName, DnType, ExtendedKeyUsagePurpose,
    GeneralSubtree, IsCa, Issuer, KeyPair, KeyUsagePurpose, NameConstraints,
};
use std::{
    net::{Ipv4Addr, Ipv6Addr},
    path::Path,
    time::{Duration, SystemTime},
};
use tabwire_base::{Error, Result, home::Home, settings::TlsFiles, store, written::read_file};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const AUTHORITY_DAYS: u32 = 3650;
/// Browsers take no more.
const CERTIFICATE_DAYS: u32 = 397;

/// Run again, it renews the certificate under the same authority. The key stays too, so that the files fit
/// together whichever write fails.
pub fn run(home: &Home) -> Result<()> {
    let files = TlsFiles::made_in(home);
    let [authority_file, key_file] = ["authority.pem", "authority-key.pem"].map(|name| files.key.with_file_name(name));
    let authority = authority();
    let authority_key = if authority_file.exists() { read_key(&key_file)? } else { make_key(&key_file)? };
    if !authority_file.exists() {
        store::replace(
            &authority_file,
            authority.self_signed(&authority_key).map_err(Error::internal)?.pem().as_bytes(),
        )?;
    }
    let key = if files.key.exists() { read_key(&files.key)? } else { make_key(&files.key)? };
    let certificate = loopback()?.signed_by(&key, &Issuer::new(authority, authority_key)).map_err(Error::internal)?;
    store::replace(&files.certificate, certificate.pem().as_bytes())?;
    say(authority_file.display());
    eprintln!("The daemon now takes wss:// too, for {CERTIFICATE_DAYS} days. No trust store was touched: import that");
    eprintln!("authority where your browser keeps them. It can vouch only for localhost, 127.0.0.1 and ::1.");
    Ok(())
}

fn read_key(file: &Path) -> Result<KeyPair> {
    KeyPair::from_pem(&read_file(file)?).map_err(|error| Error::file(file, error))
}

fn make_key(file: &Path) -> Result<KeyPair> {
    let key = KeyPair::generate().map_err(Error::internal)?;
    store::replace(file, key.serialize_pem().as_bytes()).map(|()| key)
}

fn named(name: &str, days: u32, mut params: CertificateParams) -> CertificateParams {
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    // A day early, for clocks that differ.
    let start = SystemTime::now() - DAY;
    (params.not_before, params.not_after) = (start.into(), (start + DAY * days).into());
    params
}

fn authority() -> CertificateParams {
    let mut params = named("tabwire loopback authority", AUTHORITY_DAYS, CertificateParams::default());
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    let permitted_subtrees = vec![
        GeneralSubtree::DnsName("localhost".into()),
        GeneralSubtree::IpAddress(CidrSubnet::from_addr_prefix(Ipv4Addr::LOCALHOST.into(), 32)),
        GeneralSubtree::IpAddress(CidrSubnet::from_addr_prefix(Ipv6Addr::LOCALHOST.into(), 128)),
    ];
    params.name_constraints = Some(NameConstraints { permitted_subtrees, excluded_subtrees: Vec::new() });
    params
}

fn loopback() -> Result<CertificateParams> {
    let names = CertificateParams::new(["localhost", "127.0.0.1", "::1"].map(String::from)).map_err(Error::internal)?;
    let mut params = named("localhost", CERTIFICATE_DAYS, names);
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    params.use_authority_key_identifier_extension = true;
    Ok(params)
}
