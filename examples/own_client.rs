//! Driving the gate from your own HTTP stack, with no runtime. The stack here is a bare socket.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use mock_shop::{Reply, Shop};
use politebot::{Error, Gate, Memory, Request, Response, Step};
use politebot_examples::{Result, demo_policy, print_shop_log};

/// All that a crawler has to add.
fn get(gate: &Gate, address: &str) -> std::result::Result<Response, Error> {
    let mut fetch = gate.fetch(Request::get(address)?);
    loop {
        match fetch.step()? {
            Step::Send(permit) => {
                let (addresses, timeout) = (permit.resolve(), permit.timeout());
                let request = permit.into_request()?;
                match addresses.and_then(|addresses| Ok(send(&request, &addresses[0], timeout)?)) {
                    Ok(response) => fetch.read(response),
                    Err(trouble) => fetch.fail(trouble),
                }
            }
            Step::Wait(wait) => std::thread::sleep(wait.duration),
            Step::Done(response) => return Ok(response),
        }
    }
}

/// Just enough plain HTTP/1.1 for the mock shop.
fn send(
    request: &http::Request<()>,
    to: &SocketAddr,
    timeout: Duration,
) -> io::Result<http::Response<impl Read + use<>>> {
    let mut socket = TcpStream::connect_timeout(to, timeout)?;
    socket.set_read_timeout(Some(timeout))?;
    let (uri, mut head) = (request.uri(), Vec::new());
    write!(
        socket,
        "{} {} HTTP/1.1\r\nhost: {}\r\n",
        request.method(),
        uri.path_and_query().unwrap(),
        uri.authority().unwrap()
    )?;
    for (name, value) in request.headers() {
        socket.write_all(&[name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat())?;
    }
    socket.write_all(b"\r\n")?;

    let mut socket = BufReader::new(socket);
    while !head.ends_with(b"\r\n\r\n") {
        if socket.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Response::new(&mut headers);
    parsed.parse(&head).map_err(io::Error::other)?;
    let response = http::Response::builder().status(parsed.code.unwrap_or_default());
    let response = parsed
        .headers
        .iter()
        .fold(response, |response, header| response.header(header.name, header.value));
    let length = response
        .headers_ref()
        .and_then(|headers| headers.get("content-length")?.to_str().ok()?.parse().ok());
    response.body(socket.take(length.unwrap_or(0))).map_err(io::Error::other)
}

fn main() -> Result {
    let (shop, gate) = (Shop::start(1), Gate::new(demo_policy()?, Memory::new())?);
    shop.route("/offer", Reply::redirect("/products/p0"));
    for path in ["/offer", "/private/list", "/cart"] {
        match get(&gate, &shop.url(path)) {
            Ok(page) => println!("{path}: {} bytes from {}", page.body.len(), page.url.path()),
            Err(error) => println!("{path}: {error}"),
        }
    }
    print_shop_log(&shop);
    Ok(())
}
