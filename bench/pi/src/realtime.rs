/// Gives the calling thread the controller's scheduling. Returns a warning for each part refused.
#[cfg(target_os = "linux")]
pub fn become_real_time() -> Vec<String> {
    use rustix::mm::{MlockAllFlags, mlockall};
    use thread_priority::{
        RealtimeThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy,
        set_thread_priority_and_policy, thread_native_id,
    };

    /// Below the kernel's interrupt threads, at 50, which finish our transfers and queue our edges.
    const PRIORITY: u8 = 45;

    let mut warnings = Vec::new();
    let fifo = ThreadSchedulePolicy::Realtime(RealtimeThreadSchedulePolicy::Fifo);
    let raise = |priority| {
        let priority = ThreadPriority::Crossplatform(priority);
        set_thread_priority_and_policy(thread_native_id(), priority, fifo).is_ok()
    };
    if !PRIORITY.try_into().is_ok_and(raise) {
        // An ordinary thread's sleep is otherwise stretched by 50 µs.
        let _ = rustix::thread::set_current_timer_slack(Some(std::num::NonZeroU64::MIN));
        warnings.push(
            "warning: the control loop runs without SCHED_FIFO, so other programs can hold it up; \
             allow it with `@gpio - rtprio 50` in /etc/security/limits.conf, then log in again"
                .to_owned(),
        );
    }
    // Not future pages too: under a limit, that would make the host's allocations fail.
    if let Err(error) = mlockall(MlockAllFlags::CURRENT) {
        warnings.push(format!(
            "warning: the control loop's memory is not locked ({error}); allow it with \
             `@gpio - memlock unlimited` in /etc/security/limits.conf, then log in again"
        ));
    }
    warnings
}

/// Gives the calling thread the controller's scheduling. Returns a warning for each part refused.
#[cfg(not(target_os = "linux"))]
pub fn become_real_time() -> Vec<String> {
    vec!["warning: the control loop has real-time priority only on Linux".to_owned()]
}
