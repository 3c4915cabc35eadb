//! A worker thread as another thread sees it: its processor time and its priority. The standard library offers neither.
//!
//! Each system gives [`ThreadHandle`] three methods. `current` is the calling thread. `cpu_time` is the processor time
//! that the thread has used. `deprioritize` lets every other thread run before it.
#![expect(unsafe_code, reason = "see each block")]

pub(super) use self::system::ThreadHandle;

#[cfg(all(unix, not(target_vendor = "apple")))]
mod system {
    use std::time::Duration;

    #[derive(Clone, Copy, Debug)]
    pub struct ThreadHandle {
        clock: libc::clockid_t,
        #[cfg(target_os = "linux")]
        id: libc::id_t,
    }

    impl ThreadHandle {
        pub fn current() -> Self {
            let mut clock = 0;
            // SAFETY: the calling thread is alive, and `clock` is writable.
            unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
            Self {
                clock,
                #[cfg(target_os = "linux")]
                // SAFETY: the call takes no arguments and cannot fail.
                id: unsafe { libc::syscall(libc::SYS_gettid) } as libc::id_t,
            }
        }

        pub fn cpu_time(self) -> Duration {
            // SAFETY: a `timespec` is only integers, and the call writes nothing else.
            let time = unsafe {
                let mut time = std::mem::zeroed();
                libc::clock_gettime(self.clock, &mut time);
                time
            };
            Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
        }

        pub fn deprioritize(self) {
            #[cfg(target_os = "linux")]
            // SAFETY: the call takes only integers. Linux applies it to the one thread.
            let _ = unsafe { libc::setpriority(libc::PRIO_PROCESS, self.id, 19) };
        }
    }
}

#[cfg(target_vendor = "apple")]
mod system {
    use std::time::Duration;

    #[derive(Clone, Copy, Debug)]
    pub struct ThreadHandle(libc::mach_port_t);

    impl ThreadHandle {
        pub fn current() -> Self {
            // SAFETY: the calling thread is alive.
            Self(unsafe { libc::pthread_mach_thread_np(libc::pthread_self()) })
        }

        pub fn cpu_time(self) -> Duration {
            // SAFETY: the record is only integers, and `count` is its size.
            let info = unsafe {
                let (mut info, mut count) =
                    (std::mem::zeroed::<libc::thread_basic_info>(), libc::THREAD_BASIC_INFO_COUNT);
                libc::thread_info(self.0, libc::THREAD_BASIC_INFO as _, (&raw mut info).cast(), &mut count);
                info
            };
            let duration =
                |time: libc::time_value_t| Duration::new(time.seconds as u64, time.microseconds as u32 * 1000);
            duration(info.user_time) + duration(info.system_time)
        }

        pub fn deprioritize(self) {
            let mut policy = libc::thread_precedence_policy { importance: -31 };
            let (flavor, count) = (libc::THREAD_PRECEDENCE_POLICY as _, libc::THREAD_PRECEDENCE_POLICY_COUNT);
            // SAFETY: `count` is the size of `policy`.
            unsafe { libc::thread_policy_set(self.0, flavor, (&raw mut policy).cast(), count) };
        }
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};
    use std::time::Duration;

    const THREAD_SET_AND_QUERY_LIMITED_INFORMATION: u32 = 0x0c00;
    const THREAD_PRIORITY_IDLE: i32 = -15;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetCurrentThreadId() -> u32;
        safe fn OpenThread(access: u32, inherit: i32, id: u32) -> HandleOrNull;
        fn GetThreadTimes(thread: RawHandle, start: &mut u64, end: &mut u64, kernel: &mut u64, user: &mut u64) -> i32;
        fn SetThreadPriority(thread: RawHandle, priority: i32) -> i32;
    }

    #[derive(Clone, Copy, Debug)]
    pub struct ThreadHandle(u32);

    impl ThreadHandle {
        pub fn current() -> Self {
            Self(GetCurrentThreadId())
        }

        pub fn cpu_time(self) -> Duration {
            let [mut start, mut end, mut kernel, mut user] = [0; 4];
            if let Some(thread) = self.open() {
                // SAFETY: the handle is open, and a FILETIME has the layout of a little-endian u64.
                unsafe { GetThreadTimes(thread.as_raw_handle(), &mut start, &mut end, &mut kernel, &mut user) };
            }
            Duration::from_nanos((kernel + user) * 100)
        }

        pub fn deprioritize(self) {
            if let Some(thread) = self.open() {
                // SAFETY: the handle is open.
                unsafe { SetThreadPriority(thread.as_raw_handle(), THREAD_PRIORITY_IDLE) };
            }
        }

        fn open(self) -> Option<OwnedHandle> {
            OpenThread(THREAD_SET_AND_QUERY_LIMITED_INFORMATION, 0, self.0).try_into().ok()
        }
    }
}
