//! Whether words forbid or permit, whatever they are about.
//!
//! Each list has English first, then German, then any French, Spanish, Italian and Dutch.

use crate::wording::patterns;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Stance {
    Permits,
    Neutral,
    /// Has a word such as `not`, `only` or `consent`, but no known form of a ban.
    Limits,
    Forbids,
}

patterns! {
    FORBIDS = [
        "(may|must|shall|should|can) (also |further |therefore |however )?(not|never|neither)", "cannot",
        "(can|mustn|won) t", "you ~ (will|would|do) (not|never|neither)",
        "(users?|visitors?|customers?|buyers?|members?) will not",
        "(agree|undertake|promise|covenant|ask you)s? ~~ (not|never) to", "agrees? to not", "agrees? ~~ never",
        "refrain*", "abstain*", "^(please )?(do not|don t|never|no)", "don ts", "(no|neither) ~~ (may|shall)",
        "under no circumstances",
        "(not|never|nor|t) (be )?(allow*|permit*|authori[sz]e*|entitled|tolerate*|welcome|consent|accept(able)?)",
        "prohibi*", "forbid*", "ban(s|ned)?", "barred", "disallow*", "unauthori[sz]ed", "off limits", "unacceptable",
        "misuse", "abus(e|ive)", "restrictions", "restricted (activities|uses?|conduct)", "legal action", "prosecut*",
        "infring*", "(licen[sc]e|permission|right)s? ~ (does not (include|extend|cover)|excludes?)",
        "no (right|attempt|permission|automat*)", "(is|are) not to",
        "(requires?|needs?|without|only|unless|subject to|must (first )?(obtain|have|get|seek|ask)) ~ \
         (consent|permission|approval|authori[sz]ation|licen[sc]e|written|signed)",
        "(is|are|constitutes?) an? ~ (breach|violation)", "violates?", "(will|may) be (blocked|suspended|terminated)",
        "(right to|we may|we will|we ll) (block|suspend|terminate)", "rights? ~ reserved", "reserved (to|for)",
        "reserves? (all|our|its) rights", "opts? out", "we object",

        "untersag*", "*verbot*", "verbiete*", "unzulaessig*", "(zu)?unterlass*", "unerlaubt*", "unbefugt*",
        "unerwuenscht*",
        "(nicht|weder|keinesfalls) (gestattet|erlaubt|zulaessig|berechtigt|befugt|erwuenscht|geduldet|genehmigt)*",
        "(darf|darfst|duerfen|verpflichte*|gestatten|erlauben|dulden|bitte) ~~ (nicht|kein*|weder|niemals)",
        "(nicht|kein*|weder) ~~ (darf|darfst|duerfen)", "^kein*", "(ist|sind) ~ ausgeschlossen", "versto(e)?ss*",
        "missbr(a|ae)uch*",
        "(bedarf|beduerfen|erforder[nt]|benoetig*|nur|ausschliesslich|ohne) ~ (zustimmung|genehmigung|einwilligung|erlaubnis|lizenz|schriftlich*)",
        "(zustimmungs|genehmigungs)(pflichtig|beduerftig)*",
        "(rechtlich|strafrechtlich|gerichtlich) (verfolgt|geahndet)", "widerspr(echen|icht|ochen)", "nutzungsvorbehalt",
        "(uns|anbieter|betreiber) vorbehalten", "verzichte*", "(wird|werden) ~ (gesperrt|blockiert)",

        "interdi*", "s oppose", "ne ~ (pouvez|devez) pas", "ne pas", "(soumis*|sans) ~ autorisation",
        "no (se |esta )?(permit*|podra|puede)", "vietat*", "divieto", "non (e )?(consentit|permess)*", "verboden",
        "niet toegestaan", "mag ~~ (niet|geen)",
    ];
    LIMITS = [
        "not", "no", "t", "never", "neither", "nor", "only", "solely", "exclu*", "without", "out", "off", "away",
        "stop", "avoid", "consent", "permission", "approv*", "licen[sc]e", "agreement", "reserv*", "restrict*",
        "limited to", "block*", "suspen*", "terminat*", "breach*", "violat*", "illegal", "unlawful", "den(y|ied)",
        "refus*", "reject*", "object", "unwelcome", "(ask|contact) us",

        "nicht", "kein*", "nie(mals)?", "weder", "nur", "allein", "ausschl*", "ausgeschlossen", "ausgenommen", "ohne",
        "*vorbehalt*", "beh(ae|a)lt(en)? (wir )?(uns|sich)", "zustimmung", "genehmigung", "erlaubnis", "einwilligung",
        "einverstaendnis", "lizenz*", "vereinbarung", "*sperr*", "verletz*", "rechtswidrig*", "abmahn*", "ab(zu)?sehen",
        "44 ?b",

        "pas", "sans", "sin", "senza", "non e", "niet", "geen", "zonder",
    ];
    /// Sounds like a ban or a limit, and is none.
    HARMLESS = [
        "(not|t|nicht) (prohibit*|forbid*|restrict*|object|mind|block*|verbot*|untersag*)",
        "no (objection|restriction)s?", "nothing ~ (prohibit|forbid|prevent|restrict|stop)s?",
        "^we (can ?not|may not|shall not|won t)", "(not|cannot|t) (be )?(held )?(liable|responsible|guarantee*)",
        "(prohibited|forbidden) by law",
        "((needs?|requires?) no|(not|t) (need|require)|no need)( ~ (consent|permission|approval|licen[sc]e))?",
        "no ~ (is )?(needed|required|necessary)", "not limited", "without limitation", "non commercial", "not possible",
        "(protect*|prevent*|detect*|schutz|schuetz*|verhinder*) ~ (unauthori[sz]ed|abus*|misuse|unerlaubt*|unbefugt*|missbr*)",
        "(bedarf |beduerfen )?keiner? ~ (zustimmung|genehmigung|einwilligung|erlaubnis|einwaende)",
        "nichts (dagegen|einzuwenden)", "nicht moeglich",
    ];
    PERMITS = [
        "(may|can) (also |freely |be )?(crawl|scrap|spider|index|mine|use|access|brows|fetch|retriev|read|collect|cop[yi]|download|quer|visit|run)*",
        "(may|can)$", "(are|is) (also |expressly |explicitly )?(allowed|permitted|welcome|encouraged|fine)",
        "^(permitted|allowed)", "(are|is|feel) free to", "allows", "permits",
        "we (expressly )?(allow|permit|welcome|encourage|grant)", "happy for", "darf(st)?", "duerfen", "erlaub(t|en)",
        "gestatte[tn]", "zulaessig", "willkommen", "gerne?", "erwuenscht", "(est|sont) (autoris|permis)*",
        "permitid[oa]s?", "consentit*", "toegestaan",
    ];
    /// Beside a permission, this widens it.
    FREELY = [
        "without ~ (consent|permission|approval|asking|restrictions?)",
        "ohne ~ (zustimmung|genehmigung|erlaubnis|einwilligung)", "44 ?b",
    ];
    /// Starts a part that may take another stance than the one before it.
    TURN = [
        "but (you|they|it|must|may|please|do|we)", "however (you|they|we)", "provided (that|you|they|it)",
        "(as|so) long as", "except", "if (you|they|it)", "aber (sie|du|bitte)", "sofern", "solange",
    ];
}

impl Stance {
    pub fn of(words: &[u8]) -> Stance {
        let grants = PERMITS.is_match(words);
        let words = HARMLESS.replace_all(words, b"x");
        let words = if grants { FREELY.replace_all(&words, b"x") } else { words.as_ref().into() };
        if FORBIDS.is_match(&words) {
            Stance::Forbids
        } else if LIMITS.is_match(&words) {
            Stance::Limits
        } else if grants {
            Stance::Permits
        } else {
            Stance::Neutral
        }
    }
}

/// What is left of a sentence without its parts that permit something.
pub(crate) fn without_permissions(words: &[u8]) -> Vec<u8> {
    let ends = TURN.find_iter(words).map(|turn| turn.start()).chain([words.len()]);
    let mut start = 0;
    let parts = ends.map(|end| words[std::mem::replace(&mut start, end)..end].trim_ascii());
    let kept = parts.filter(|part| !part.is_empty() && Stance::of(part) != Stance::Permits);
    kept.collect::<Vec<_>>().join(&b' ')
}
