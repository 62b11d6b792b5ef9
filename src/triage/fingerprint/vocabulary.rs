//! What a word of an error says about its neighbours.

use std::sync::LazyLock;

use foldhash::HashMap;

/// A set of roles.
#[derive(Clone, Copy, Default)]
pub struct Roles(u16);

impl Roles {
    pub fn has(self, role: Role) -> bool {
        self.0 & 1 << role as u16 != 0
    }
}

#[derive(Clone, Copy)]
pub enum Role {
    /// What follows is the name of something in the code or the schema.
    BeforeName,
    /// What came before was such a name.
    AfterName,
    /// What follows, if quoted, is data.
    BeforeValue,
    /// What follows, even if it is a plain word, may say which one.
    Entity,
    /// Begins what is said of an entity.
    Predicate,
    /// Says that the value which ends the clause is wrong.
    Complaint,
    /// A three-digit number that follows is an HTTP status.
    BeforeStatus,
    /// A three-digit number before it is an HTTP status.
    AfterStatus,
    /// A short number that follows is an error code.
    BeforeCode,
    BeforeHost,
    /// Part of the number before it.
    Unit,
    /// Varies from message to message, though it has no digit.
    Calendar,
    /// The last label of a host or a file's name.
    Suffix,
    /// Means the same in every message, though it has a digit.
    Technical,
}

const WORDS: [(Role, &str); 14] = [
    (
        Role::BeforeName,
        "constraint column columns field fields property properties attribute relation table \
         parameter param argument arguments method class type module named index invoke because \
         reading setting header member function variable element bean collection required missing \
         struct object operation procedure schema claim prop converter serializer service",
    ),
    (
        Role::AfterName,
        "required field property column attribute parameter header object must should cannot \
         failed operation tag",
    ),
    (
        Role::BeforeValue,
        "value values string input token character literal entry text got received was data given \
         parsing parse near id name from found but",
    ),
    (
        Role::Entity,
        "user username customer tenant account merchant sku product currency country locale \
         language region plan coupon voucher city warehouse carrier slug login email timezone",
    ),
    (
        Role::Predicate,
        "not is does has was already doesn't isn't cannot",
    ),
    (
        Role::Complaint,
        "unknown unsupported invalid unrecognized unrecognised unexpected illegal no found bad exist",
    ),
    (
        Role::BeforeStatus,
        "status statuscode status_code http https response responded returned success with got \
         received error failed",
    ),
    (
        Role::AfterStatus,
        "bad unauthorized payment forbidden not method request conflict gone precondition payload \
         unsupported unprocessable too internal service gateway client server",
    ),
    (
        Role::BeforeCode,
        "code errno sqlstate errorcode error_code error state status statuscode status_code \
         winerror signal reply-code",
    ),
    (
        Role::BeforeHost,
        "host hostname endpoint serverendpoint lookup enotfound eai_again",
    ),
    (
        Role::Unit,
        "ns us ms s sec secs second seconds millis millisecond milliseconds min minute minutes \
         hour hours day days b kb mb gb kib mib gib byte bytes am pm z utc gmt cet cest est edt pst pdt",
    ),
    (
        Role::Calendar,
        "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec monday tuesday \
         wednesday thursday friday saturday sunday january february march april june july august \
         september october november december",
    ),
    (
        Role::Suffix,
        "com net org io dev cloud local internal svc lan corp example test co uk de fr eu \
         csv pdf png jpg jpeg gif txt xml xlsx zip gz tmp",
    ),
    (
        Role::Technical,
        "utf8 utf-8 utf-16 base64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 \
         sha1 sha256 md5 x509 s3 ec2 oauth2 ipv4 ipv6 http2 psycopg2 urllib3 sqlite3",
    ),
];

const LONGEST: usize = 16;

static ROLES: LazyLock<HashMap<&'static [u8], Roles>> = LazyLock::new(|| {
    let mut all = HashMap::<_, Roles>::default();
    for (role, words) in WORDS {
        for word in words.split_whitespace() {
            all.entry(word.as_bytes()).or_default().0 |= 1 << role as u16;
        }
    }
    all
});

/// In any case.
pub fn roles(word: &str) -> Roles {
    let mut buffer = [0; LONGEST];
    let Some(lower) = buffer.get_mut(..word.len()) else {
        return Roles::default();
    };
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    ROLES.get(&*lower).copied().unwrap_or_default()
}

/// From here on an error only quotes the input or says where to read more.
pub const APPENDICES: [&str; 7] = [
    "[SQL:",
    "[parameters:",
    "Failing row contains",
    "Failed validating",
    "The duplicate key value is",
    "Truncated value",
    "LINE ",
];
