//! The words that name automated access, forbid it, or allow it.
//!
//! Patterns run on [`words`]: lower-case ASCII with one space between words, umlauts spelled out.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

pub(crate) type Pattern = LazyLock<Regex>;

/// Matches whole words. `~` stands for up to four words, and `*` for the rest of a word.
pub(crate) fn pattern(alternatives: &[&str]) -> Regex {
    let source =
        alternatives.join("|").replace('*', "[a-z]*").replace(" ~ ", "(?: [a-z0-9]+){0,4} ");
    let regex = RegexBuilder::new(&format!(r"\b(?:{source})\b")).unicode(false).build();
    regex.expect("the patterns are constants")
}

macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = [$($alternative:literal),+ $(,)?];)+) => {$(
        $(#[$doc])*
        static $name: $crate::wording::Pattern =
            std::sync::LazyLock::new(|| $crate::wording::pattern(&[$($alternative),+]));
    )+};
}
pub(crate) use patterns;

patterns! {
    /// Goods, and other things that only sound like crawlers.
    LOOKALIKE = [
        "(toy|kitchen|pool|cleaning|vacuum|mowing|educational|industrial) robots?",
        "robots? (vac*|lawn*|mow*|toys?|kits?|arms?|clean*|mops?|figures?|txt|exclusion|meta)",
        "(rock|rc|scale|model|toy|night|baby) crawl*", "crawlers? (cranes?|kits?|tyres?|tires?|chassis|trucks?)",
        "(ice|paint|dough|bench|window|tongue|boot|glass|snow) scrapers?", "chat bots?",
        "spiders? (man|plants?|gears?|catchers?|bites?|mites?)",
        "(saug|maeh|spielzeug|wisch|pool|staubsauger) roboter*",
        "automat* (individual |einzel*)?(decision*|entscheid*|profiling)",
        "automat* ~ (e ?mails?|messag*|sms|texts?|calls?|dial*|renew*|payments?|billing|replies|reply|confirm*|\
         [a-z]{0,12}bestaetigung*|verlaenger*|nachricht*)",
    ];
    /// Needs no other word.
    ALWAYS = [
        "(web|screen|data|database|page|price|content|site|daten) ?(scrap(e|es|ed|er|ers|ing)|crawl*|spider*|harvest*|robots?)",
        "data ?mining", "data mine", "(mine|mining|mining of) (any )?(text|data)",
        "data (gathering|extraction) ~ (tools?|methods?|software)", "offline (readers?|browsers?)",
        "headless browsers?", "site search retrieval", "wget", "httrack", "(bulk|mass) download*",
        "(browser|web) automation", "massenhafte* (abruf|download|herunterlad)*",
    ];
        /// Bans robots without naming them.
    HUMANS_ONLY = [
        "(access|use|site|website|shop|store) ~ (human (visitors|users|beings|use)|humans) only",
        "(only|solely) (for|by) (humans|human (visitors|users|beings))",
        "(nur|ausschliesslich) (manuell|von menschen|durch menschen)( [a-z0-9]+){0,6} (genutzt|nutzen|abgerufen|aufgerufen)",
    ];
    /// Needs a word of `SITE` or `GATHER`, or another of its kind.
    AGENT = [
        "ro?bots?", "robot(er|ern)", "bots?", "spider(s|n|ing|ed)?", "(ge)?crawl*", "(ge)?scrap(e|es|ed|er|ers|ern|ing|en|t)",
        "harvest(er|ers|ing)", "(ai|ki|software|intelligent|autonomous) agent(s|en)?", "suchroboter*",
    ];
    /// Needs a word of `GATHER`, or `TOOL` with a word of `SITE`.
    AUTOMATIC = [
        "automat(ed|edly|ic|ically|ion|isch*|isiert*)", "programmatic*", "non ?human", "robotic",
        "scripts?", "s[ck]ripte?n?", "maschinell*", "systematic*", "systematisch*", "computer programs?",
        "mechanical means", "(programs?|software) that", "computerprogramm*",
    ];
    TOOL = [
        "(automat(ed|ic|ion|ische*|isierte*)|non ?human|programmatic) ~ (means|tools?|systems?|software|devices?|\
         process|processes|programs?|methods?|agents?|scripts?|technolog*|use|traffic|clients?|mittel*|\
         programme*|systeme*|verfahren|werkzeuge*|nutzung|mechanismen)",
    ];
        DEPLOYING = [
        "(use|using|deploy|employ|run|einsatz|nutzung|verwendung)( of| von| any| a){0,2} (robots|robotern|crawler*|spider*|scraper*)",
    ];
    GATHER = [
        "access(es|ed|ing)?", "collect*", "extract*", "gather*", "harvest*", "retriev*", "monitor*",
        "cop(y|ied|ying)", "download*", "index(es|ed|ing)?", "quer(y|ies|ied|ying)", "brows(e|ing)",
        "fetch*", "reads", "view(ing)?", "navigat*", "acquir*", "aus(zu|ge)?wert*", "mirror*", "aggregat*", "obtain*", "(http|server|page) requests?", "automated requests?",
        "aus(zu|ge)?les*", "ab(zu|ge)?(ruf|frag|greif|griff)*", "zu(zu|ge)?(griff|greif)*", "extra[hk]*",
        "(ge)?samm(el|l)*", "erfass*", "kopier*", "herunter(zu|ge)?lad*", "durchsuch*", "indexier*",
        "[a-z]{4,8}(abfrag|abruf|extraktion|erfassung|sammlung)*",
    ];
    SITE = [
        "(web ?)?sites?", "web ?(seite*|shops?|pages?)", "pages", "content", "contents", "data", "databases?",
        "services?", "platform", "servers?", "catalog(ue)?", "listings", "prices", "(online|this|our|the) (shop|store)",
        "(internet)?seiten?", "inhalt*", "[a-z]{0,8}daten", "[a-z]{0,8}datenbank*", "(online)?shops?", "plattform",
        "dienst(e|es|en)?", "preise*", "angebot(s|es)?",
    ];
    /// Signs that the sentence is about goods, the shop's own data handling, or buying.
    GOODS = [
        "return(s|ed)?", "refund*", "warrant(y|ies)", "batter(y|ies)", "child*", "bab(y|ies)", "water", "scratch*",
        "dents?", "bought", "resell*", "guarantee", "serial", "shipp(ed|ing)", "animals?", "surfaces?", "supervis*", "garantie*", "gewaehrleistung*",
        "rueckgabe", "umtausch", "akkus?", "kinder*", "versand*",
    ];
    OWN_PROCESSING = [
        "your (personal |payment |browser )?(data|information|details)", "cookies?", "log ?files?",
        "ihrer? (personenbezogenen )?daten", "logfiles?",
    ];
    BUYING = [
        "orders", "an order", "ordered", "purchas*", "buy*", "check ?out", "entries", "reviews", "accounts?", "bids?",
        "bestell*", "kauf*", "gewinnspiel*", "teilnahme*", "bewertung*",
    ];
    BAN = [
        "(may|must|shall|should|can) (also |further |therefore )?(not|never|neither)", "cannot", "can t", "mustn t",
        "you ~ (will|would|do) (not|never|neither)", "(users?|visitors?|customers?) will not", "won t",
        "(agree|undertake|promise|covenant|ask you)s? ~ (not|never) to", "agrees? to not", "refrain*",
        "^(please )?(do not|don t|never|no)", "(no|neither)( [a-z0-9]+){1,8} (may|shall)", "agrees?( [a-z0-9]+){1,8} never",
        "legal action", "prosecut*", "infring*", "(rechtlich|strafrechtlich|gerichtlich) (verfolgt|geahndet)",
        "(ist|sind) ~ ausgeschlossen", "verstoess*", "verstoss*", "under no circumstances",
        "(not|never|nor|t) (be )?(allow*|permit*|authori[sz]e*|entitled|tolerate*|welcome|consent|acceptable)",
        "prohibit*", "forbid*", "banned", "barred", "disallow*", "unauthori[sz]ed", "off limits", "unacceptable",
        "(licen[sc]e|permission|right)s? ~ (does not (include|extend|cover)|excludes?)", "no right",
        "(requires?|needs?|without|only ~ with|subject to|must (first )?(obtain|have)) ~ (consent|permission|approval|authori[sz]ation|licen[sc]e)",
        "(is|are|constitutes?) an? ~ (breach|violation)", "violates?", "(will|may) be (blocked|suspended|terminated)",
        "right to (block|ban|suspend|terminate)", "rights? ~ reserved", "reserves? (all|our|its) rights", "opts? out",
        "untersag*", "verbot*", "verbiete*", "unzulaessig*", "(zu)?unterlass*", "unerlaubt*", "unbefugt*",
        "(nicht|weder) (gestattet|erlaubt|zulaessig|berechtigt|erwuenscht|geduldet)", "unerwuenscht",
        "(darf|darfst|duerfen|verpflichte*|gestatten|erlauben|dulden)( [a-z0-9]+){0,16} (nicht|kein*|weder)",
        "(nicht|kein*|weder)( [a-z0-9]+){0,10} (darf|darfst|duerfen)", "^kein*",
        "(bedarf|beduerfen|nur ~ (mit|nach)|ohne) ~ (zustimmung|genehmigung|einwilligung|erlaubnis)",
        "widersprechen", "widerspricht", "44 ?b", "nutzungsvorbehalt",
    ];
    /// Looks like a ban and is none.
    NO_BAN = [
        "(not|nicht) (prohibit*|forbid*|verbot*|untersag*)", "^we (can ?not|may not|shall not|won t)",
        "(not|cannot|t) (be )?(held )?(liable|responsible|guarantee*)", "(needs?|requires?) no", "not (need|require)",
        "(protect*|prevent*|detect*|schutz|schuetzen) ~ (unauthori[sz]ed|unerlaubt*|unbefugt*)",
        "(prohibited|forbidden) by law", "nothing ~ (prohibits|forbids)", "keiner ~ (zustimmung|genehmigung)",
    ];
    PERMISSION = [
        "may", "(are|is) (also |expressly )?(allowed|permitted|welcome)", "(are|feel) free to", "we (allow|permit|welcome)",
        "darf", "duerfen", "erlaubt", "gestattet", "zulaessig", "willkommen",
    ];
    /// A limit on a permission. `ohne` and `without` then grant rather than forbid.
    FREELY = ["without ~ (consent|permission|approval)", "ohne ~ (zustimmung|genehmigung|erlaubnis)"];
    /// Starts a part that stands by itself.
    CONTRAST = [
        "but (you|they|it|must|may|please|do)", "however", "provided", "(as|so) long as", "except", "aber", "sofern", "solange",
    ];
}

pub(crate) fn words(text: &str) -> Vec<u8> {
    let mut words = Vec::with_capacity(text.len());
    for c in text.chars() {
        match c {
            'ä' | 'Ä' => words.extend(b"ae"),
            'ö' | 'Ö' => words.extend(b"oe"),
            'ü' | 'Ü' => words.extend(b"ue"),
            '\u{308}' => words.push(b'e'),
            'ß' => words.extend(b"ss"),
            _ if c.is_ascii_alphanumeric() => words.push(c.to_ascii_lowercase() as u8),
            _ if words.last().is_some_and(|&last| last != b' ') => words.push(b' '),
            _ => {}
        }
    }
    words.pop_if(|last| *last == b' ');
    words
}

/// Whether the text could name automated access at all. Most sentences end here.
pub(crate) fn has_cue(words: &[u8]) -> bool {
    [&ALWAYS, &HUMANS_ONLY, &AGENT, &AUTOMATIC].iter().any(|pattern| pattern.is_match(words))
}

pub(crate) fn forbids(words: &[u8]) -> bool {
    let words = NO_BAN.replace_all(words, b"x");
    let is_free = PERMISSION.is_match(&words) && FREELY.is_match(&words);
    BAN.is_match(&if is_free { FREELY.replace_all(&words, b"x") } else { words.as_ref().into() })
}

/// Whether the words forbid automated access, alone or under a lead-in that `is_under_ban`.
pub(crate) fn bans_access(words: &[u8], is_under_ban: bool) -> bool {
    let words = LOOKALIKE.replace_all(words, b"x");
    if HUMANS_ONLY.is_match(&words) && !GOODS.is_match(&words) {
        return true;
    }
    CONTRAST.split(&words).map(<[u8]>::trim_ascii).enumerate().any(|(index, part)| {
        let inherits = is_under_ban && index == 0 && !permits(part);
        names_access(part, inherits) && (inherits || forbids(part))
    })
}

/// `may` is left out: under a ban it is mostly `that may harm the site`.
pub(crate) fn permits(words: &[u8]) -> bool {
    PERMISSION.find_iter(words).any(|word| word.as_bytes() != b"may" || word.start() < 20)
        && !forbids(words)
}

fn names_access(words: &[u8], is_item: bool) -> bool {
    if ALWAYS.is_match(words) {
        return true;
    }
    let (gathers, is_on_site) = (GATHER.is_match(words), SITE.is_match(words));
    let agents: Vec<&[u8]> = AGENT.find_iter(words).map(|agent| agent.as_bytes()).collect();
    let is_list = agents.iter().any(|agent| agent[..3] != agents[0][..3]);
    let is_crawling = agents.iter().any(|agent| {
        !agent.starts_with(b"bot") && !agent.starts_with(b"robot") && *agent != b"spiders"
    });
    if GOODS.is_match(words) && !(is_on_site && (gathers || is_crawling)) {
        return false;
    }
    if BUYING.is_match(words) && !gathers && !is_crawling {
        return false;
    }
    // In `No scraping.` or `Bots are banned.` there is no room for another meaning.
    let is_terse = words.split(|&byte| byte == b' ').count() <= 6 || is_item;
    let is_activity =
        agents.iter().any(|agent| agent.ends_with(b"ing") || agent.starts_with(b"bot"))
            || DEPLOYING.is_match(words);
    if !agents.is_empty()
        && (is_list || gathers || is_on_site || is_activity || (is_terse && is_crawling))
    {
        return true;
    }
    !OWN_PROCESSING.is_match(words)
        && ((AUTOMATIC.is_match(words) && gathers)
            || (TOOL.is_match(words) && (is_on_site || is_item)))
}
