//! Private certificate authorities, as a company's proxy or a stand-in for SQS has.

use std::path::{Path, PathBuf};

use aws_sdk_sqs::config::SharedHttpClient;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::broker::Tls;
use crate::error::{Doing, Error, Result};

/// `None` where the SDK's own client will do.
pub fn http_client(tls: &Tls) -> Result<Option<SharedHttpClient>> {
    if tls.cert_file.is_some() || tls.key_file.is_some() {
        return Err(Error::usage("SQS takes no client certificate")
            .hint("leave out --cert-file and --key-file; AWS credentials are the login"));
    }
    // The AWS CLI reads this variable, and the SDK does not.
    let bundle = std::env::var_os("AWS_CA_BUNDLE").filter(|path| !path.is_empty());
    let Some(path) = tls.ca_file.clone().or(bundle.map(PathBuf::from)) else {
        return Ok(None);
    };
    let trusted = TrustStore::default().with_pem_certificate(authorities(&path)?);
    let context = TlsContext::builder().with_trust_store(trusted).build();
    let context = context.doing(|| "cannot set up TLS")?;
    // As the SDK makes its own: the shorter `build_https` would ignore HTTPS_PROXY.
    let client = Builder::new().build_with_connector_fn(move |settings, components| {
        let mut builder = Connector::builder().proxy_config(ProxyConfig::from_env());
        builder.set_connector_settings(settings.cloned());
        builder.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        let builder = builder.tls_provider(Provider::Rustls(CryptoMode::AwsLc));
        builder.tls_context(context.clone()).build()
    });
    Ok(Some(client))
}

/// Checked here, because the SDK panics on a certificate that it cannot use.
fn authorities(path: &Path) -> Result<Vec<u8>> {
    let pem = std::fs::read(path)
        .doing(|| format!("cannot read the CA file {}", path.display()))
        .map_err(|error| error.hint("check --ca-file or AWS_CA_BUNDLE"))?;
    let mut roots = RootCertStore::empty();
    let is_usable = CertificateDer::pem_slice_iter(&pem)
        .all(|certificate| certificate.is_ok_and(|certificate| roots.add(certificate).is_ok()));
    if !is_usable || roots.is_empty() {
        return Err(Error::usage(format!(
            "{} is not a file of PEM certificates",
            path.display()
        ))
        .hint("check --ca-file or AWS_CA_BUNDLE"));
    }
    Ok(pem)
}
