//! Ways to run a command short of disk space or time, without privileges.

use std::os::unix::process::CommandExt;
use std::process::Command;

use super::Sandbox;

/// Moves the state folder to a file system with `$2` free pages, and back when the command ends.
const ON_A_TINY_DISK: &str = r#"
set -e
state=$1 free=$2 page=$(getconf PAGESIZE)
shift 2
mkdir -p -m 700 "$state"
mv "$state" "$state.kept"
mkdir "$state"
mount -t tmpfs -o mode=700 tmpfs "$state"
cp -a "$state.kept/." "$state"
# A size of 0 would mean no limit.
echo >"$state/ballast"
used=$(df -B1 --output=used "$state" | tail -1)
mount -o remount,size=$((used + free * page)) "$state"
code=0
"$@" || code=$?
rm -r "$state.kept" "$state/ballast"
cp -a "$state" "$state.kept"
umount "$state"
mv -T "$state.kept" "$state"
exit $code
"#;

/// No file can grow past `bytes`.
pub fn with_file_limit(command: Command, bytes: u64) -> Command {
    limited(command, libc::RLIMIT_FSIZE as _, bytes)
}

/// It is killed after this much processor time.
pub fn with_time_limit(command: Command, seconds: u64) -> Command {
    limited(command, libc::RLIMIT_CPU as _, seconds)
}

fn limited(mut command: Command, resource: u8, most: u64) -> Command {
    let limit = libc::rlimit {
        rlim_cur: most,
        rlim_max: most,
    };
    // SAFETY: both calls are safe between fork and exec.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(resource.into(), &limit);
            Ok(())
        });
    }
    command
}

/// The state folder's disk has this many free pages. The mount exists for this command alone.
pub fn with_room(sandbox: &Sandbox, command: &Command, pages: u64) -> Command {
    let mut wrapped = sandbox.program("unshare");
    wrapped
        .args(["--map-root-user", "--mount"])
        .args(["bash", "-c", ON_A_TINY_DISK, "bash"])
        .arg(sandbox.state_dir())
        .arg(pages.to_string())
        .arg(command.get_program())
        .args(command.get_args());
    wrapped
}
