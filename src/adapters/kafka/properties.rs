//! A Java or librdkafka client file, translated from an allow-list into librdkafka's settings.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use java_properties::PropertiesIter;
use regex::Regex;

use super::ffi::Properties;
use crate::broker::Tls;
use crate::error::{Doing, Error, Result};

const MAX_BYTES: u64 = 1 << 20;
const JKS_MAGIC: [u8; 4] = [0xfe, 0xed, 0xfe, 0xed];

/// Settings that mean the same to librdkafka.
const KEPT: &[&str] = &[
    "bootstrap.servers",
    "broker.address.family",
    "client.id",
    "client.rack",
    "compression.type",
    "sasl.mechanism",
    "sasl.password",
    "sasl.username",
    "security.protocol",
    "ssl.ca.location",
    "ssl.ca.pem",
    "ssl.certificate.location",
    "ssl.certificate.pem",
    "ssl.crl.location",
    "ssl.endpoint.identification.algorithm",
    "ssl.key.location",
    "ssl.key.password",
    "ssl.key.pem",
    "ssl.keystore.password",
];
const RENAMED: &[(&str, &str)] = &[
    ("compression.codec", "compression.type"),
    ("metadata.broker.list", "bootstrap.servers"),
    ("sasl.mechanisms", "sasl.mechanism"),
    ("ssl.keystore.certificate.chain", "ssl.certificate.pem"),
    ("ssl.keystore.key", "ssl.key.pem"),
    ("ssl.truststore.certificates", "ssl.ca.pem"),
];
/// Java's settings that need no counterpart.
const IMPLIED: &[&str] = &[
    "sasl.client.callback.handler.class",
    "ssl.truststore.password",
];

#[derive(Default)]
pub struct ClientFile {
    pub properties: Properties,
    /// The options of the JAAS line, such as `awsProfileName`.
    pub login: BTreeMap<String, String>,
    pub ignored: Vec<String>,
}

impl ClientFile {
    /// `flags` replace the file's stores, so a store that they replace need not be usable.
    pub fn read(path: &Path, flags: &Tls) -> Result<Self> {
        let bytes = read_start(path)?;
        let parsed = if bytes.len() as u64 > MAX_BYTES {
            Err(Error::usage("it is over 1 MiB").hint("check --kafka-properties"))
        } else {
            Self::parse(&bytes, flags)
        };
        parsed.map_err(|mut error| {
            error.message = format!("{}: {}", path.display(), error.message);
            error
        })
    }

    fn parse(bytes: &[u8], flags: &Tls) -> Result<Self> {
        let mut given = pairs(bytes)?;
        // A password may really begin with a quote.
        let is_quoted = |(key, value): &(&String, &String)| {
            let is_ours = ["bootstrap.", "ssl.", "sasl.", "security."]
                .iter()
                .any(|start| key.starts_with(start));
            is_ours && !key.ends_with("password") && value.starts_with(['"', '\''])
        };
        if let Some((key, _)) = given.iter().find(is_quoted) {
            return Err(Error::usage(format!("the value of {key} is in quotes"))
                .hint("remove them: in a properties file they are part of the value"));
        }
        let mut file = Self::default();
        file.translate_login(&mut given)?;
        file.translate_stores(&mut given, flags)?;
        for (key, value) in given {
            let renamed = RENAMED.iter().find(|(theirs, _)| *theirs == key);
            match renamed.map_or(key.as_str(), |(_, ours)| ours) {
                ours @ "ssl.endpoint.identification.algorithm" if value.is_empty() => {
                    file.set(ours, "none");
                }
                _ if value.is_empty() && KEPT.contains(&key.as_str()) => {}
                ours if KEPT.contains(&ours) && ours.ends_with(".pem") => {
                    file.set(ours, &restore_pem_lines(&value));
                }
                ours if KEPT.contains(&ours) => file.set(ours, &value),
                ours if IMPLIED.contains(&ours) => {}
                // A stray line may be part of a secret, so only what looks like a key is named.
                ours if is_key(ours) => file.ignored.push(key),
                _ => file.ignored.push("a line that is no setting".to_owned()),
            }
        }
        file.ignored.dedup();
        Ok(file)
    }

    fn set(&mut self, key: &str, value: &str) {
        self.properties.insert(key.to_owned(), value.to_owned());
    }

    fn translate_login(&mut self, given: &mut Properties) -> Result<()> {
        let line = given.remove("sasl.jaas.config");
        let Some(line) = line.filter(|line| !line.is_empty()) else {
            return Ok(());
        };
        let option =
            pattern(r#"(\w+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|([^\s;]+))"#);
        let escape = pattern(r"\\(.)");
        for found in option.captures_iter(&line) {
            let (_, [name, value]) = found.extract();
            let value = escape.replace_all(value, "$1").into_owned();
            self.login.insert(name.to_owned(), value);
        }
        if line.contains("IAMLoginModule") || given.values().any(|v| v.contains("IAMOAuthBearer")) {
            given.insert("sasl.mechanism".to_owned(), "AWS_MSK_IAM".to_owned());
        } else if line.contains("PlainLoginModule") || line.contains("ScramLoginModule") {
            for name in ["username", "password"] {
                let value = self.login.remove(name).ok_or_else(|| {
                    Error::usage(format!("sasl.jaas.config has no {name}"))
                        .hint("keep it on one line, or end each of its lines with a backslash")
                })?;
                self.set(&format!("sasl.{name}"), &value);
            }
        } else {
            return Err(
                Error::usage("sasl.jaas.config names a login module that dlq lacks")
                    .hint("use PLAIN, SCRAM, MSK IAM or a client certificate"),
            );
        }
        Ok(())
    }

    fn translate_stores(&mut self, given: &mut Properties, flags: &Tls) -> Result<()> {
        let mut store = |name: &str, is_replaced: bool| {
            given.remove(&format!("ssl.{name}.type"));
            let path = given.remove(&format!("ssl.{name}.location"));
            let path = path.filter(|path| !path.is_empty() && !is_replaced);
            path.map(|path| Store::at(&path).map(|store| (store, path)))
                .transpose()
        };
        match store("truststore", flags.ca_file.is_some())? {
            Some((Store::Pem, path)) => self.set("ssl.ca.location", &path),
            Some((_, path)) => {
                let text = format!("the truststore {path} is not in PEM format");
                return Err(Error::usage(text).hint(format!(
                    "convert it with `keytool -list -rfc -keystore {path} > ca.pem`, then add \
                     --ca-file ca.pem"
                )));
            }
            None => {}
        }
        match store("keystore", flags.cert_file.is_some())? {
            Some((Store::Pem, path)) => {
                self.set("ssl.certificate.location", &path);
                self.set("ssl.key.location", &path);
            }
            Some((Store::Jks, path)) => {
                let text = format!("the keystore {path} is in JKS format");
                return Err(Error::usage(text).hint(format!(
                    "convert it with `keytool -importkeystore -srckeystore {path} -destkeystore \
                     client.p12 -deststoretype PKCS12`, then name client.p12 in \
                     ssl.keystore.location"
                )));
            }
            Some((Store::Pkcs12, path)) => self.set("ssl.keystore.location", &path),
            None => {}
        }
        Ok(())
    }
}

fn pairs(bytes: &[u8]) -> Result<Properties> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    // librdkafka's files have no escapes, and only they use these keys.
    let text = if pattern(r"(?m)^\s*(sasl\.password|ssl\.(ca|key)\.location)\b").is_match(&text) {
        text.replace('\\', r"\\").into()
    } else {
        text
    };
    let mut given = Properties::new();
    PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8)
        .read_into(|key, value| drop(given.insert(key, value.trim().to_owned())))
        .map_err(|cause| {
            // The parser's own words would quote the line.
            let line = cause.line_number().unwrap_or(1);
            Error::usage(format!("line {line} has a malformed escape"))
                .hint("write each backslash twice")
        })?;
    match given
        .iter()
        .find(|(_, value)| malformed && value.contains('\u{fffd}'))
    {
        Some((key, _)) if is_key(key) => {
            Err(Error::usage(format!("the value of {key} is not UTF-8")).hint("save it as UTF-8"))
        }
        _ if !given.keys().any(|key| is_key(key)) => {
            Err(Error::usage("it holds no Kafka client setting")
                .hint("give a file of lines such as security.protocol=SSL, saved as UTF-8"))
        }
        _ => Ok(given),
    }
}

fn is_key(text: &str) -> bool {
    let plain = |byte: u8| byte.is_ascii_lowercase() || byte == b'.';
    matches!(text, "acks" | "retries" | "debug") || text.contains('.') && text.bytes().all(plain)
}

/// Told by content: `keytool` writes PKCS12 to files that are named and declared JKS.
enum Store {
    Pem,
    Jks,
    Pkcs12,
}

impl Store {
    fn at(path: &str) -> Result<Self> {
        let bytes = read_start(Path::new(path))?;
        Ok(if bytes.starts_with(&JKS_MAGIC) {
            Self::Jks
        } else if memchr::memmem::find(&bytes, b"-----BEGIN ").is_some() {
            Self::Pem
        } else {
            Self::Pkcs12
        })
    }
}

fn read_start(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .doing(|| format!("cannot read {}", path.display()))
        .map_err(|error| error.hint("check the path and its permissions"))?;
    Ok(bytes)
}

/// Continued lines lose their line ends, which Java does without and OpenSSL does not.
fn restore_pem_lines(value: &str) -> String {
    let value = value.replace(r"\n", "\n");
    let parts = pattern(r"-----[A-Z0-9 ]+-----|[A-Za-z0-9+/=]{1,64}");
    (parts
        .find_iter(&value)
        .flat_map(|part| [part.as_str(), "\n"]))
    .collect()
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<ClientFile> {
        ClientFile::parse(text.as_bytes(), &Tls::default())
    }

    #[test]
    fn a_java_file_gives_its_login_however_it_was_saved() {
        let clean = "security.protocol=SASL_SSL\nsasl.mechanism = PLAIN \ngroup.id=x\n\
            sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \\\n  \
            username='oncall' \\\n  password=\"p\u{e4} ;=\\\\\"x\";\n";
        for text in [
            clean.to_owned(),
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        ] {
            let file = parse(&text).unwrap();
            assert_eq!(file.properties["security.protocol"], "SASL_SSL");
            assert_eq!(file.properties["sasl.mechanism"], "PLAIN");
            assert_eq!(file.properties["sasl.username"], "oncall");
            assert_eq!(file.properties["sasl.password"], "p\u{e4} ;=\"x");
            assert_eq!(file.ignored, ["group.id"]);
        }
    }

    #[test]
    fn a_librdkafka_password_keeps_its_backslashes() {
        let file = parse("sasl.mechanisms=PLAIN\nsasl.password=a\\u\\\nsasl.username=u").unwrap();
        assert_eq!(file.properties["sasl.password"], "a\\u\\");
        assert_eq!(file.properties["sasl.username"], "u");
    }

    #[test]
    fn verification_cannot_be_turned_off_and_stray_lines_are_not_quoted() {
        let file = parse("enable.ssl.certificate.verification=false\nHunter2\n").unwrap();
        assert!(file.properties.is_empty());
        let expected = [
            "a line that is no setting",
            "enable.ssl.certificate.verification",
        ];
        assert_eq!(file.ignored, expected);
    }

    #[test]
    fn both_msk_login_styles_mean_iam() {
        for text in [
            "sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required awsProfileName=\"ops\";",
            "sasl.mechanism=OAUTHBEARER\n\
             sasl.jaas.config=x.OAuthBearerLoginModule required awsProfileName=ops;\n\
             sasl.login.callback.handler.class=x.IAMOAuthBearerLoginCallbackHandler",
        ] {
            let file = parse(text).unwrap();
            assert_eq!(file.properties["sasl.mechanism"], "AWS_MSK_IAM");
            assert_eq!(file.login["awsProfileName"], "ops");
        }
    }

    #[test]
    fn a_java_truststore_is_refused_with_its_conversion() {
        let store = tempfile::NamedTempFile::new().unwrap();
        let line = format!("ssl.truststore.location={}", store.path().display());
        std::fs::write(&store, JKS_MAGIC).unwrap();
        let hint = parse(&line).err().unwrap().hint.unwrap();
        assert!(hint.contains("keytool -list -rfc -keystore"));

        std::fs::write(&store, "-----BEGIN CERTIFICATE-----").unwrap();
        assert!(
            parse(&line)
                .unwrap()
                .properties
                .contains_key("ssl.ca.location")
        );
    }

    #[test]
    fn quotes_and_an_empty_file_are_named() {
        let complaint = |text| parse(text).err().unwrap().message;
        assert_eq!(
            complaint("sasl.username=\"a\""),
            "the value of sasl.username is in quotes"
        );
        assert!(complaint("bootstrap.servers='a:1'").contains("in quotes"));
        assert!(parse("sasl.jaas.config=").unwrap().properties.is_empty());
        assert_eq!(complaint("# nothing\n"), "it holds no Kafka client setting");
    }
}
