use std::fs;
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use tempfile::TempDir;

use crate::{Catalogue, free_port};

/// Real nginx or Apache, as Debian installs them, serving a folder with compression on and a combined access log.
#[derive(Debug)]
pub struct WebServer {
    process: Child,
    folder: TempDir,
    port: u16,
}

impl WebServer {
    /// Starts nginx.
    pub fn nginx() -> Self {
        Self::nginx_with(
            "access_log access.log combined; gzip on; gzip_min_length 1; gzip_types *;",
        )
    }

    /// Starts nginx with these directives in its `server` block.
    pub fn nginx_with(directives: &str) -> Self {
        Self::start(|folder, port| {
            let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
                .map(|kind| format!("{kind}_temp_path tmp;"));
            let config = format!(
                "daemon off; master_process off; pid pid; events {{ worker_connections 32768; }}
                 http {{ {} default_type text/html; access_log off; keepalive_requests 1000000;
                    server {{ listen 127.0.0.1:{port} backlog=4096; root site; {directives} }} }}",
                temporary.join(" ")
            );
            (
                "/usr/sbin/nginx",
                config,
                ["-p", folder, "-e", "error.log", "-c"].map(String::from).to_vec(),
            )
        })
    }

    /// Starts Apache.
    pub fn apache() -> Self {
        Self::start(|folder, port| {
            let load =
                |name| format!("LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n");
            let config = format!(
                "{}ServerName localhost\nListen 127.0.0.1:{port}\nPidFile pid\nErrorLog error.log\nDocumentRoot {folder}/site\n\
                 SetOutputFilter DEFLATE\n\
                 CustomLog access.log \"%h %l %u %t \\\"%r\\\" %>s %O \\\"%{{Referer}}i\\\" \\\"%{{User-Agent}}i\\\"\"\n",
                ["mpm_event", "authz_core", "filter", "deflate"].map(load).concat()
            );
            ("/usr/sbin/apache2", config, ["-X", "-d", folder, "-f"].map(String::from).to_vec())
        })
    }

    fn start(describe: impl FnOnce(&str, u16) -> (&'static str, String, Vec<String>)) -> Self {
        let (folder, port) = (tempfile::tempdir().expect("a folder"), free_port());
        let (program, config, arguments) = describe(&folder.path().to_string_lossy(), port);
        let config_file = folder.path().join("server.conf");
        fs::write(&config_file, config)
            .and_then(|()| fs::create_dir(folder.path().join("site")))
            .expect("files");
        let process = Command::new(program).args(arguments).arg(config_file).spawn();
        let mut server = Self {
            process: process.unwrap_or_else(|error| panic!("{program}: {error}")),
            folder,
            port,
        };
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(
                server.process.try_wait().is_ok_and(|exit| exit.is_none()),
                "{program} did not start"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        server
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Such as `http://127.0.0.1:4000`.
    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Writes a file below the document root, unless it is there already.
    pub fn put(&self, path: &str, body: &[u8], modified: std::time::SystemTime) {
        let file = self.folder.path().join("site").join(path.trim_start_matches('/'));
        if fs::read(&file).is_ok_and(|old| old == body) {
            return;
        }
        fs::create_dir_all(file.parent().expect("below the root"))
            .and_then(|()| fs::write(&file, body))
            .expect("a file");
        fs::File::open(&file).and_then(|file| file.set_modified(modified)).expect("a date");
    }

    /// Writes a catalogue's robots.txt, sitemap and pages.
    pub fn publish(&self, catalogue: &Catalogue, modified: std::time::SystemTime) {
        for path in ["/robots.txt", "/sitemap.xml"]
            .into_iter()
            .chain(catalogue.items.keys().map(String::as_str))
        {
            self.put(path, &catalogue.answer(path, None).body, modified);
        }
    }

    /// The access log, once it holds this many lines. Servers write a line after answering.
    pub fn access_log(&self, lines: usize) -> PathBuf {
        let file = self.folder.path().join("access.log");
        let count = || fs::read_to_string(&file).map_or(0, |log| log.lines().count());
        let written = (0..3000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            count() >= lines
        });
        assert!(written, "{} of {lines} lines were logged", count());
        file
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
