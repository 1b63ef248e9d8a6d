//! `devtools_security`.

use crate::{
    Call, Devtool,
    audit::{Category, Finding, Severity},
    call::Visit,
    fields::{Lenient, choices},
    network::{Exchange, Filter, connection_line, header},
    page::AUDIT,
    report::{date, fit, listing, now},
    support::Feature,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tabwire_base::{
    Code, Error, Result,
    text::{counted, one_line, quote},
};

const ISSUES: [&str; 9] = [
    "Cookie",
    "MixedContent",
    "BlockedByResponse",
    "ContentSecurityPolicy",
    "SharedArrayBuffer",
    "Cors",
    "SRI",
    "UnencodedDigest",
    "ConnectionAllowlist",
];
const EXPIRES_SOON_MS: f64 = 14.0 * 24.0 * 3600.0 * 1000.0;
const SHOWN_REQUESTS: usize = 5;

choices!(Action { Overview, Certificate, Mixed, Issues });

#[derive(Deserialize, JsonSchema)]
pub struct Security {
    action: Option<Action>,
    tab: Option<String>,
}

impl Devtool for Security {
    async fn run(self, call: Call) -> Result<String> {
        let visit = call.visit(&self.tab, Feature::Diagnoses).await?;
        let issues = || visit.issues(|code| ISSUES.iter().any(|start| code.starts_with(start)));
        match self.action.unwrap_or_default() {
            Action::Certificate => certificate(&visit),
            Action::Mixed => Ok(listing("insecure request", visit.mixed_content(), "see devtools_network")),
            Action::Issues => Ok(listing("security issue", issues().await?, "they are the newest")),
            Action::Overview => {
                let page = visit.page_request();
                let verdict = match &page {
                    None => "the page's own request is not kept; reload to see its connection".into(),
                    Some(Exchange { failure: Some(failure), .. }) => {
                        format!("the page did not load: {}", one_line(failure, 100))
                    }
                    Some(page) => match connection_line(&page.security) {
                        Some(line) if page.security_state == "secure" => format!("secure: {line}"),
                        Some(line) => format!("not trusted: {line}"),
                        None if page.url.starts_with("https:") => {
                            "encrypted, but the answer came from no connection".into()
                        }
                        None => format!(
                            "not encrypted{}",
                            if page.security_state == "secure" {
                                ", but trusted since it is on this machine"
                            } else {
                                ""
                            }
                        ),
                    },
                };
                let findings = visit
                    .security_findings()
                    .await?
                    .into_iter()
                    .map(|finding| format!("{} {}", finding.severity, finding.text));
                Ok(fit([verdict].into_iter().chain(findings).chain(issues().await?), "see the action issues"))
            }
        }
    }
}

fn certificate(visit: &Visit) -> Result<String> {
    let missing = || {
        Error::new(
            Code::NotFound,
            "the page came over no secure connection that is known",
            "load an https page, or reload",
        )
    };
    let security = visit.page_request().map(|page| page.security).unwrap_or_default();
    let lead = connection_line(&security).ok_or_else(missing)?;
    let names: Vec<_> = security["sanList"].items().iter().map(|name| one_line(name.text(), 100)).collect();
    let [from, to] = ["validFrom", "validTo"].map(|name| date(security[name].number() * 1000.0));
    let transparency = format!("certificate transparency: {}", security["certificateTransparencyCompliance"].text());
    Ok(fit([lead, format!("valid from {from} to {to}"), format!("for {}", names.join(", ")), transparency], ""))
}

impl Visit {
    fn page_request(&self) -> Option<Exchange> {
        let (frame, load) = (Some(self.tab.main_frame()), self.tab.loads());
        self.state(|state| {
            state
                .exchanges
                .all()
                .rfind(|one| one.kind == "document" && one.frame == frame && one.load == load && self.sees_all_of(one))
                .cloned()
        })
    }

    fn mixed_content(&self) -> Vec<String> {
        let numbers = self.requests(&Filter { load: Some(self.tab.loads()), ..Filter::default() });
        self.state(|state| {
            let all = numbers.iter().filter_map(|number| state.exchanges.get(*number));
            all.filter(|exchange| exchange.mixed_content).filter_map(|exchange| self.request_line(exchange)).collect()
        })
    }

    pub async fn security_findings(&self) -> Result<Vec<Finding>> {
        let facts: Value = self.run(&self.document, AUDIT, "isSecure", Value::Null).await?;
        let (mut findings, mixed) =
            (self.page_findings(&self.document, &[Category::Security]).await?, self.mixed_content());
        let mut check = |is_so: bool, severity, text: &str| {
            findings.extend(is_so.then(|| Finding { category: Category::Security, severity, text: text.into() }));
        };
        check(
            facts["isSecure"] == false && self.tab.url().starts_with("http:"),
            Severity::Error,
            "the page is not served over https",
        );
        let shown = mixed[..mixed.len().min(SHOWN_REQUESTS)].join(", ");
        check(
            !mixed.is_empty(),
            Severity::Error,
            &format!("{} on a secure page: {shown}", counted(mixed.len(), "insecure request")),
        );
        if let Some(page) = self.page_request().filter(|page| page.status.is_some() && page.url.starts_with("http")) {
            let has = |name| header(&page.response_headers, name);
            let until = page.security["validTo"].as_f64().map(|seconds| seconds * 1000.0);
            check(
                until.is_some_and(|until| until < now() + EXPIRES_SOON_MS),
                Severity::Warning,
                "the certificate has expired, or will within two weeks",
            );
            check(
                has("content-security-policy").is_none() && facts["hasPolicy"] == false,
                Severity::Info,
                "no Content-Security-Policy",
            );
            check(
                page.url.starts_with("https:") && has("strict-transport-security").is_none(),
                Severity::Info,
                "no Strict-Transport-Security",
            );
            let is_guarded = has("x-frame-options").is_some()
                || has("content-security-policy").is_some_and(|policy| policy.contains("frame-ancestors"));
            check(!is_guarded, Severity::Info, "any site may frame the page");
            for cookie in &page.blocked_cookies {
                check(true, Severity::Warning, &format!("a cookie was not stored: {}", quote(cookie, 200)));
            }
        }
        Ok(findings)
    }
}
