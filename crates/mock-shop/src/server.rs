//! Just enough HTTP/1.1 to answer well, and badly on request.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use http::{HeaderName, HeaderValue};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::shop::Inner;
use crate::{Hit, Reply};

pub(crate) fn spawn(listener: TcpListener, tls: Option<Arc<ServerConfig>>, shop: Arc<Inner>) {
    std::thread::spawn(move || {
        for stream in
            listener.incoming().flatten().take_while(|_| !shop.closed.load(Ordering::SeqCst))
        {
            let (shop, tls) = (shop.clone(), tls.clone());
            std::thread::spawn(move || {
                stream.set_nodelay(true)?;
                match tls {
                    Some(tls) => serve(
                        StreamOwned::new(
                            ServerConnection::new(tls).map_err(io::Error::other)?,
                            stream,
                        ),
                        &shop,
                    ),
                    None => serve(stream, &shop),
                }
            });
        }
    });
}

fn serve(stream: impl Read + Write, shop: &Inner) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let hit = read_request(&mut stream, shop)?;
        let with_body = hit.method != "HEAD";
        let reply = shop.answer(hit);
        if reply.status == 0 {
            return Ok(());
        }
        let mut bytes = head(&reply, shop).into_bytes();
        bytes.extend(if with_body { &reply.body[..] } else { &[] });
        stream.get_mut().write_all(&bytes)?;
        while let Some(pause) = reply.repeat.filter(|_| !shop.closed.load(Ordering::SeqCst)) {
            std::thread::sleep(pause);
            stream.get_mut().write_all(&reply.body)?;
        }
        // A length of the test's own choosing is there to be broken.
        if reply.repeat.is_some() || reply.get("content-length").is_some() {
            return Ok(());
        }
    }
}

fn read_request(stream: &mut impl BufRead, shop: &Inner) -> io::Result<Hit> {
    let mut bytes = Vec::new();
    while !bytes.ends_with(b"\r\n\r\n") {
        if stream.read_until(b'\n', &mut bytes)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut request = httparse::Request::new(&mut headers);
    request.parse(&bytes).map_err(io::Error::other)?;
    let pair = |header: &httparse::Header<'_>| {
        Some((HeaderName::try_from(header.name).ok()?, HeaderValue::from_bytes(header.value).ok()?))
    };
    Ok(Hit {
        method: request.method.unwrap_or_default().into(),
        path: request.path.unwrap_or_default().into(),
        headers: request.headers.iter().filter_map(pair).collect(),
        start: (shop.clock)(),
        end: None,
        status: 0,
    })
}

fn head(reply: &Reply, shop: &Inner) -> String {
    let mut head = format!("HTTP/1.1 {} Mock\r\n", reply.status);
    if reply.get("date").is_none() {
        head += &format!("date: {}\r\n", httpdate::fmt_http_date((shop.clock)()));
    }
    if reply.repeat.is_none() && reply.get("content-length").is_none() {
        head += &format!("content-length: {}\r\n", reply.body.len());
    }
    for (name, value) in &reply.headers {
        head += &format!("{name}: {value}\r\n");
    }
    head + "\r\n"
}
