//! Takes connections until it is told to stop.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::task::yield_now;
use tokio::time::{sleep, timeout};

use crate::connections::Connections;
use crate::hub::Hub;
use crate::routes::Station;
use crate::{Access, Workshop};

const MOST_HEAD_BYTES: usize = 32 * 1024;
const HEAD_PATIENCE: Duration = Duration::from_secs(20);
const LOOK_EVERY: Duration = Duration::from_millis(10);
const MOST_WORKERS: usize = 8;

/// Serves the station until `stop` is set. A run that is going on is then aborted, and its reports written.
pub fn serve(
    listener: std::net::TcpListener,
    access: Access,
    workshop: impl Workshop,
    stop: &AtomicBool,
) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(MOST_WORKERS)
        .build()?;
    let station = Arc::new(Station {
        access,
        workshop: Arc::new(workshop),
        hub: Arc::new(Hub::default()),
        lookout: Arc::default(),
        connections: Connections::default(),
    });
    listener.set_nonblocking(true)?;
    let served = runtime.block_on(accept(listener, &station, stop));
    station.hub.stop_and_wait();
    runtime.shutdown_background();
    served
}

async fn accept(
    listener: std::net::TcpListener,
    station: &Arc<Station>,
    stop: &AtomicBool,
) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HEAD_PATIENCE)
        .max_header_size(MOST_HEAD_BYTES);
    while !stop.load(Ordering::Relaxed) {
        match timeout(LOOK_EVERY, listener.accept()).await {
            Ok(Ok((stream, _))) => {
                let _ = stream.set_nodelay(true);
                let served = Arc::clone(station);
                let service = service_fn(move |request| {
                    let station = Arc::clone(&served);
                    async move { Ok::<_, Infallible>(station.answer(request).await) }
                });
                let task = tokio::spawn(http.serve_connection(TokioIo::new(stream), service));
                station.connections.add(task.abort_handle());
                // In a flood, this lets each request be read before its connection is pushed out.
                yield_now().await;
            }
            // Most likely the program is out of descriptors for the moment.
            Ok(Err(_)) => sleep(LOOK_EVERY).await,
            Err(_) => {}
        }
    }
    Ok(())
}
