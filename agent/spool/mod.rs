//! Hands writes to a thread of their own, so that a stalled terminal, pipe or disk can't stall the agent.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

enum Message<T> {
    Write(T, usize),
    Flush(oneshot::Sender<()>),
}

pub struct Spool<T> {
    sender: mpsc::Sender<Message<T>>,
    waiting_bytes: Arc<AtomicUsize>,
    capacity: usize,
}

impl<T: Send + 'static> Spool<T> {
    pub fn start(name: &str, capacity: usize, mut write: impl FnMut(T) + Send + 'static) -> std::io::Result<Self> {
        let (sender, messages) = mpsc::channel();
        let waiting_bytes = Arc::new(AtomicUsize::new(0));
        let waiting = waiting_bytes.clone();
        std::thread::Builder::new().name(name.to_owned()).spawn(move || {
            for message in messages {
                match message {
                    Message::Write(item, bytes) => {
                        write(item);
                        waiting.fetch_sub(bytes, Ordering::Release);
                    }
                    Message::Flush(done) => drop(done.send(())),
                }
            }
        })?;
        Ok(Self { sender, waiting_bytes, capacity })
    }

    pub fn waiting_bytes(&self) -> usize {
        self.waiting_bytes.load(Ordering::Acquire)
    }

    /// Whether there was room. An empty spool has room for any one item.
    pub fn offer(&self, item: T, bytes: usize) -> bool {
        let waiting = self.waiting_bytes();
        if waiting > 0 && waiting.saturating_add(bytes) > self.capacity {
            return false;
        }
        self.waiting_bytes.fetch_add(bytes, Ordering::Release);
        self.sender.send(Message::Write(item, bytes)).is_ok()
    }

    /// Completes when all that was offered before has been written.
    pub async fn flushed(&self) {
        let (done, wait) = oneshot::channel();
        if self.waiting_bytes() > 0 && self.sender.send(Message::Flush(done)).is_ok() {
            let _ = wait.await;
        }
    }

    /// For the end of the process, when there is no runtime.
    pub fn block_until_empty(&self, limit: Duration) {
        let started = Instant::now();
        while self.waiting_bytes() > 0 && started.elapsed() < limit {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_stalled_writer_refuses_what_does_not_fit_and_keeps_the_rest() {
        let (sender, written) = mpsc::sync_channel(0);
        let spool = Spool::start("test", 10, move |item| sender.send(item).unwrap()).unwrap();
        assert_eq!([1, 2, 3].map(|item| spool.offer(item, 4)), [true, true, false]);
        assert_eq!(written.iter().take(2).collect::<Vec<_>>(), [1, 2]);
        spool.flushed().await;
        assert!(spool.offer(4, 100));
        assert_eq!(written.recv(), Ok(4));
    }
}
