//! Whether words ban automated access.
//!
//! Bans are worded in endless ways, but robots are named in few. So the more surely a sentence names
//! automated access, the less it has to sound like a ban.
//!
//! Each list has English first, then German, then any French, Spanish, Italian and Dutch.

use crate::stance::{Stance, without_permissions};
use crate::wording::patterns;

/// Up to this many words are a title, such as `Text and data mining`, rather than a clause.
const TITLE_WORDS: usize = 4;

patterns! {
    /// Goods, and other things that only sound like crawlers.
    LOOKALIKE = [
        "(toy|kitchen|pool|cleaning|vacuum|mowing|lawn|educational|industrial) robots?",
        "robot(s|ic)? (vac*|lawn*|mow*|pool|toys?|kits?|arms?|clean*|mops?|figures?|txt|exclusion|meta)",
        "(the|this|your|our|der|den|des|dem|ihr*|unser*) (robot|roboters?)",
        "(rock|rc|scale|model|toy|night|baby|pub) crawl*", "crawlers? (cranes?|kits?|tyres?|tires?|chassis|trucks?)",
        "(ice|paint|dough|bench|window|tongue|boot|glass|snow|sky) ?scrapers?", "(chat|support|spam|our|unser*) bots?",
        "spiders? (man|plants?|gears?|catchers?|bites?|mites?)",
        "(saug|maeh|spielzeug|wisch|pool|staubsauger) roboter*",
        "automat* (individual |einzel*)?(decision*|decisioni|entscheid*|profiling|translat*|uebersetz*|updates?)",
        "automat(ed|ic|ically|isch*|isiert*) ([a-z]+ )?(e ?mails?|messag*|sms|texts|calls?|dial*|renew*|payments?|billing|\
         repl(y|ies)|confirm*|*bestaetigung*|verlaenger*|nachricht*)",
        "(terminate|end|expire|start|renew|update)(s|d)? automatically", "updates ~ automatically",
        "automatically (terminate|end|expire)(s|d)?", "(erlischt|endet|startet|verlaengert) ~~ automatisch",
        "(malicious|harmful|schaedlich*) s[ck]ript*",
    ];
    /// Terms hardly ever mention these but to ban them.
    SCRAPING = [
        "(web|screen|data|database|page|price|content|site|daten|preis) ?(scrap(e|es|ed|er|ers|ing)|harvest*)",
        "(text|data|daten) ?min(e|ed|ing)", "(mine|mining|mining of) (any )?(text|data)", "tdm",
        "data (gathering|extraction) ~ (tools?|methods?|software)", "offline (readers?|browsers?)",
        "site search retrieval", "fouille de (textes|donnees)", "moissonnage", "mineria de (textos|datos)",
        "tekst en datamining",
    ];
    /// Needs no other word to mean automated access.
    CRAWLING = [
        "(web|screen|data|page|price|content|site|ai|daten|preis|such|ki) ?(crawl*|spider*|robot(s|er|ern)?|bots?)",
        "headless browsers?", "wget", "httrack", "(bulk|mass) (download|extract|retriev)*", "(browser|web) automation",
        "(automated|programmatic|robotic|scripted|non ?human|machine) (or [a-z]+ )?(access|quer(y|ies|ying)|requests|browsing|retrieval|extraction|traffic)",
        "no agent may", "44 ?b",
        "(automatisiert|maschinell|systematisch|massenhaft)* (aus(zu|ge)?les|zu(zu|ge)?gr|*ab(zu|ge)?(ruf|frag)|*aufruf|download|herunterlad)*",
        "massen(abfrag|abruf|download)*", "suchsoftware", "kein agent darf",
    ];
    /// Bans robots without naming them.
    HUMANS_ONLY = [
        "(access|use|site|website|shop|store) ~ (human (visitors|users|beings|use)|humans) only",
        "(only|solely|exclusively) (for|by|to) (humans|human (visitors|users|beings|use))",
        "(access|use)* ~~ other than( [a-z]+){0,6} (browsers?|interfaces?)",
        "(only|solely) (be )?(accessed |used )?(through|via|with|using) ~ (standard|ordinary|conventional|normal) (web )?browsers?",
        "(nur|ausschliesslich) (manuell|von menschen|durch menschen) ~~ (genutzt|nutzen|abgerufen|aufgerufen)",
        "(zugriff|abruf|abfrage|suche)* ~~ (nicht|nur|ausschliesslich) ueber( [a-z]+){0,6} (*oberflaeche|*suchmaske*|*browser)",
    ];
    /// A crawler, or a toy or a tool.
    AGENT = [
        "(ro)?bots?", "robotern?", "spider(s|n|ing|ed)?", "(ge)?crawl*", "(ge)?scrap(e|es|ed|er|ers|ern|ing*|en|t)",
        "harvest(er|ers|ing)", "(ai|ki|software|intelligent|autonomous|automated) agent(s|en)?", "agentic",
        "agentisch*",
    ];
    /// The agents that are seldom goods.
    WEB_AGENT = ["bots?", "(ge)?crawl(ing|ed|en|t)", "(ge)?scrap(ing*|en|t)", "spider(ing|n)", "agent*"];
    CRAWL = ["(ge)?crawl*", "(ge)?scrap(e|er|ing|en|t)*", "spider(ing|n)?"];
    SCRAPE = ["(ge)?scrap(e|es|ed|ing*|en|t)"];
    DEPLOYING = [
        "(use|using|deploy|employ|run|launch|no|einsatz|nutzung|verwendung|keine)( of| von| any| an?){0,2} \
         (robot(s|ern)?|crawler*|spider*|scraper*|s[ck]ript*|automation)",
    ];
    AUTOMATIC = [
        "automat(ed|edly|ic|ically|ion|e|ing)", "programmatic*", "non ?human", "robotic", "script(s|ed|ing)?",
        "systematic*", "computer programs?", "mechanical means", "(programs?|software|tools?|technology) (that|which)",
        "by machine", "(software|programs?) to",
        "(by|with|using|use|via|through|(means|help|aid) of)( any| an?| third party| other)? (software|programs?|algorithms?)",
        "automat(isch|isiert)*", "s[ck]ript(e|en|s|gest*|bas*)?", "maschinell*", "systematisch*", "selbsttaetig*",
        "massenhaft*", "computerprogramm*", "(software|programm)gest*",
        "(mittels|durch|mit|von|keine) (software|programme*|technische* *mittel*)", "automati(s|z|q|c[oa])*",
        "geautomatiseerd*",
    ];
    /// Taking data, which is a robot's work even where none is named.
    EXTRACTING = [
        "(extract(ed|ing|ion)?|harvest(ed)?|mine|mined)", "collection ~ (listings|prices)",
        "aus(zu|ge)?les(e|en|ens|ung)", "ab(zu|ge)?(greif|griff)*", "extra(hier|ktion)*",
    ];
    TOOL = [
        "(automat(ed|ic|ion|isch*|isiert*)|non ?human|programmatic) ~ (means|tools?|systems?|software|devices?|process(es)?|\
         programs?|methods?|scripts?|technolog*|techniques?|mechanisms?|use|manner|fashion|clients?|\
         *mittel*|programme*|system(e|en|s)?|verfahren|werkzeuge*|nutzung|mechanismen|methoden|weise)",
        "mechanismen software",
    ];
    GATHER = [
        "access(es|ed|ing)?", "collect*", "extract*", "gather*", "harvest*", "retriev*", "monitor*",
        "cop(y|ies|ied|ying)", "download*", "index(es|ed|ing)?", "quer(y|ies|ied|ying)", "brows(e|es|ing)", "fetch*",
        "read(s|ing)?", "view(ing)?", "navigat*", "acquir*", "mirror*", "aggregat*", "obtain*", "compil*",
        "pull(s|ing)?", "captur*", "search(ing)?", "visit(ing)?", "watch(ing)?", "interact*", "scan(ning)?",
        "(http|server|page|send|sends|sending) requests?",

        "*aus(zu|ge)?(wert|les|lies)*", "*ab(zu|ge)?(ruf|frag|greif|griff)*", "*zu(zu|ge)?(griff|greif)*",
        "*extra[hk]*", "*samm(el|l)*", "*erfass*", "*erheb*", "kopier*", "herunter(zu|ge)?lad*", "durchsuch*",
        "indexier*", "indizier*", "*aufruf*", "*uebern(ahm|ehm)*", "ent(zu)?n(ahm|ehm)*", "vervielfaelt*", "besuchen",
        "zutritt",

        "acced*", "acces(o|so)?", "extra(ire|er|cci*)", "estra(rre|zion*)", "recopil*", "raccolta", "raccogliere",
        "verzamel*", "toegang",
    ];
    SITE = [
        "(web ?)?sites?", "web ?(shops?|pages?)", "pages?", "contents?", "data", "information", "databases?",
        "services?", "platform", "servers?", "domain", "portal(s|e)?", "catalog(ue)?", "listings", "prices", "pricing",
        "(online|this|our|the) (shop|store)", "storefront", "(web|internet|produkt)?seiten?", "*inhalt*", "*daten",
        "*datenbank*", "(online)?shops?", "plattform", "dienst(e|es|en)?", "preise*", "*angebot(s|es|e|en)?",
        "internetauftritt*", "informationen", "sitio", "sito", "donnees", "datos", "dati", "gegevens",
        "conten(us?|idos?|uti)", "inhoud",
    ];
    GOODS = [
        "return(s|ed)?", "refund*", "warrant(y|ies)", "batter(y|ies)", "child*", "bab(y|ies)", "water*", "scratch*",
        "dents?", "bought", "sold", "resell*", "guarantee", "serial", "shipp(ed|ing)", "animals?", "surfaces?",
        "supervis*", "toys?", "garantie*", "gewaehrleistung*", "rueckgabe", "zurueck*", "umtausch", "*akkus?",
        "kinder*", "versand*", "spielzeug*",
    ];
    /// Orders, reviews and competitions, which a crawler has no part in.
    BUYING = [
        "orders", "(an|to|per) order", "ordered", "purchas*", "buy(s|ing)?", "check ?out", "entries", "reviews",
        "accounts?", "bids?", "vot(es?|ing)", "prize*", "competitions?", "giveaways?", "sweepstakes?", "raffles?",
        "bestell(ung*|en|t)", "kauf*", "gewinnspiel*", "teilnahme*", "*bewertung*", "*stimmabgabe*",
    ];
    /// What the shop itself does or answers for, as in a privacy notice.
    SHOPS_OWN = [
        "we (may |also |do not |don t |never |will |automatically ){0,2}(use|collect|log|store|process|scrape|crawl|employ|sell|monitor)",
        "our (systems?|servers?) (automatically |may )?(collect|log|record|store|reject)s?",
        "your (personal |payment |browser )?(data|information|details|ip)",
        "personal(ly identifiable)? (data|information)", "e ?mail address*", "cookies?", "log ?(files?|dateien)",
        "*captcha*", "javascript", "analytics", "statisti*", "fraud", "credit",
        "(is|are) (automatically )?(collected|logged|recorded)", "protected", "(detect|filter|distinguish)*",
        "liab(le|ility)", "not responsible",
        "wir (setzen|verwenden|nutzen|erheben|erfassen|speichern|verarbeiten|pruefen)",
        "(setzen|verwenden|nutzen|erheben|erfassen|speichern) wir", "unser (system|server)",
        "(ihre|deine)r? (daten|ip)", "personenbezogen*", "kontaktdaten", "dsgvo", "bonitaet*", "auskunftei*",
        "(wird|werden) ~ automatisch (erfasst|erhoben|gespeichert)", "haft(en|et|ung)", "vertragstext*",
    ];
}

/// Whether the text could name automated access at all. Most sentences end here.
pub(crate) fn has_cue(words: &[u8]) -> bool {
    let cues = [&SCRAPING, &CRAWLING, &HUMANS_ONLY, &AGENT, &AUTOMATIC, &EXTRACTING];
    cues.iter().any(|cue| cue.is_match(words))
}

/// Whether the words forbid automated access, under a lead-in with the stance `lead`.
pub(crate) fn bans_access(words: &[u8], lead: Stance) -> bool {
    let words = LOOKALIKE.replace_all(words, b"x");
    if HUMANS_ONLY.is_match(&words) && !GOODS.is_match(&words) && !SHOPS_OWN.is_match(&words) {
        return true;
    }
    let words = without_permissions(&words);
    let stance = match (Stance::of(&words), lead) {
        (Stance::Neutral, _) | (_, Stance::Forbids) => lead,
        (own, _) => own,
    };
    stance_needed(&words, lead == Stance::Forbids).is_some_and(|needed| stance >= needed)
}

/// The mildest stance that makes these words a ban, or `None` if they name no automated access.
fn stance_needed(words: &[u8], is_item: bool) -> Option<Stance> {
    let extracts = EXTRACTING.is_match(words);
    let (gathers, is_on_site) = (extracts || GATHER.is_match(words), SITE.is_match(words));
    let agents: Vec<&[u8]> = AGENT.find_iter(words).map(|agent| agent.as_bytes()).collect();
    let has_agent = !agents.is_empty();
    let is_list = agents.iter().any(|agent| agent[..2] != agents[0][..2]);
    let (crawls, scrapes) = (CRAWL.is_match(words), SCRAPE.is_match(words));
    let length = words.split(|&byte| byte == b' ').count();

    let is_scraping = SCRAPING.is_match(words) || (is_on_site && scrapes);
    let is_crawling = is_scraping || CRAWLING.is_match(words);
    let is_off_topic = (GOODS.is_match(words) && !(is_on_site && (gathers || is_list)))
        || (BUYING.is_match(words) && !(gathers || is_list || crawls));
    if is_off_topic && !is_crawling {
        return None;
    }

    let (is_tool, is_web_agent) = (TOOL.is_match(words), WEB_AGENT.is_match(words));
    let is_sure = is_crawling
        || is_list
        || is_web_agent
        || (is_on_site && (crawls || (gathers && (has_agent || is_tool))));
    let is_likely = (has_agent && (gathers || is_on_site || is_tool))
        || (crawls && (is_item || length <= TITLE_WORDS + 2))
        || (gathers && AUTOMATIC.is_match(words))
        || (is_tool && (is_on_site || is_item))
        || (extracts && is_on_site)
        || DEPLOYING.is_match(words);
    if SHOPS_OWN.is_match(words) {
        (is_sure || (has_agent && is_likely)).then_some(Stance::Forbids)
    } else if (is_scraping || (is_list && (is_web_agent || is_on_site || scrapes)))
        && length > TITLE_WORDS
    {
        Some(Stance::Neutral)
    } else if is_sure {
        Some(Stance::Limits)
    } else {
        is_likely.then_some(Stance::Forbids)
    }
}
