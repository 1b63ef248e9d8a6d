//! `devtools_storage`.

mod cookies;

use crate::{
    Call, Devtool,
    call::Visit,
    fields::{Lenient, choices, needed, within},
    page::STORAGE,
    report::{fit, size},
    support::Feature,
};
use cookies::{NewCookie, SameSite};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_base::{
    Code, Error, Result,
    text::{clip, counted, defuse_json, one_line, quote},
};
use url::Url;

const USUAL_LIMIT: usize = 50;
/// Of each store, when all are shown.
const OVERVIEW_LIMIT: usize = 10;
const STORES: [Store; 5] = [Store::Cookies, Store::Local, Store::Session, Store::Indexeddb, Store::Cache];

choices!(Action { List, Set, Delete, Clear, Drop, Quota });
choices!(Store { Cookies, Local, Session, Indexeddb, Cache, Workers, All });

#[derive(Deserialize, JsonSchema)]
pub struct Storage {
    action: Option<Action>,
    store: Option<Store>,
    /// A cookie, item, record or cached URL
    key: Option<String>,
    /// For a record, JSON
    value: Option<Value>,
    /// A database or a cache
    name: Option<String>,
    /// An object store of that database
    table: Option<String>,
    /// Order and match records by this index
    index: Option<String>,
    offset: Option<usize>,
    limit: Option<usize>,
    /// For clear: several stores at once
    #[serde(default)]
    stores: Vec<Store>,
    domain: Option<String>,
    /// Of a cookie; / by default
    path: Option<String>,
    #[serde(default)]
    secure: bool,
    #[serde(default)]
    http_only: bool,
    same_site: Option<SameSite>,
    /// Of a cookie, in seconds
    max_age: Option<f64>,
    /// A frame's ref or id
    frame: Option<String>,
    tab: Option<String>,
}

#[derive(Deserialize)]
struct Entries {
    total: usize,
    entries: Vec<(String, String)>,
}

impl Devtool for Storage {
    async fn run(self, call: Call) -> Result<String> {
        let mut visit = call.visit_at(&self.tab, &self.frame, Feature::Page).await?;
        visit.enter(&self.frame).await?;
        let address: String = visit.run(&visit.document, STORAGE, "address", Value::Null).await?;
        let (url, action) = (Url::parse(&address).map_err(Error::internal)?, self.action.unwrap_or_default());
        // A page may run what it has stored.
        if action == Action::Set {
            visit.obtain_scripts().await?;
        }
        match action {
            Action::List => self.list(&visit, &url).await,
            Action::Set => self.set(&visit, &url).await,
            Action::Delete => self.delete(&visit, &url).await,
            Action::Clear => self.clear(&visit, &url).await,
            Action::Drop => {
                let name = quote(needed("name", &self.name)?, 100);
                let script = match needed("store", &self.store)? {
                    Store::Indexeddb if self.table.is_none() && self.key.is_none() => "dropDatabase",
                    Store::Cache if self.key.is_none() => "dropCache",
                    _ => {
                        return Err(Error::bad_argument(
                            "only a whole database or cache is dropped",
                            "use clear or delete",
                        ));
                    }
                };
                self.call::<Value>(&visit, script, Store::All).await.map(|_| format!("dropped {name}"))
            }
            Action::Quota => {
                let quota: Value = self.call(&visit, "quota", Store::All).await?;
                let parts = quota["usageDetails"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, bytes)| format!("; {name} {}", size(bytes.number())));
                let kind = if quota["isPersistent"] == true { "persistent" } else { "the browser may evict it" };
                Ok(format!(
                    "{} of {} used, {kind}{}",
                    size(quota["usage"].number()),
                    size(quota["quota"].number()),
                    parts.collect::<String>()
                ))
            }
        }
    }
}

fn unfit(store: Store, action: &str) -> Error {
    Error::bad_argument(format!("the store {store} takes no {action}"), "give another store")
}

impl Storage {
    fn value(&self) -> Result<String> {
        needed("value", &self.value).map(|value| value.as_str().map_or_else(|| value.to_string(), String::from))
    }

    fn limit(&self) -> Result<usize> {
        within("limit", self.limit.unwrap_or(if self.store.is_some() { USUAL_LIMIT } else { OVERVIEW_LIMIT }), 1..=1000)
    }

    async fn call<T: serde::de::DeserializeOwned>(&self, visit: &Visit, script: &str, store: Store) -> Result<T> {
        let given = json!({
            "store": store.to_string(), "key": self.key, "value": self.value().ok(), "name": self.name, "table": self.table,
            "index": self.index, "offset": self.offset.unwrap_or(0), "limit": self.limit()?,
        });
        visit.run(&visit.document, STORAGE, script, given).await
    }

    async fn list(&self, visit: &Visit, url: &Url) -> Result<String> {
        let (stores, mut lines) =
            (self.store.filter(|store| *store != Store::All).map_or(STORES.into(), |store| vec![store]), Vec::new());
        for store in &stores {
            let (total, noun, shown) = match self.lines_of(visit, url, *store).await {
                Err(error) if stores.len() > 1 && matches!(error.code, Code::BrowserError | Code::Forbidden) => {
                    lines.push(format!("{store}: {}", error.what));
                    continue;
                }
                found => found?,
            };
            let next = self.offset.unwrap_or(0) + shown.len();
            let more = if next < total { format!("; go on with offset={next}") } else { String::new() };
            lines.push(format!("{store}: {}{more}", counted(total, noun)));
            lines.extend(shown.into_iter().map(|line| format!("  {line}")));
        }
        Ok(fit(lines, "give a lower limit, and go on with offset"))
    }

    async fn lines_of(&self, visit: &Visit, url: &Url, store: Store) -> Result<(usize, &'static str, Vec<String>)> {
        let chars = if self.key.is_some() { 3900 } else { 200 };
        let (script, noun) = match store {
            Store::Cookies => {
                let mut cookies = visit.cookies(url).await?;
                cookies.retain(|cookie| self.key.as_ref().is_none_or(|key| cookie["name"] == *key));
                let shown = cookies.iter().skip(self.offset.unwrap_or(0)).take(self.limit()?);
                return Ok((cookies.len(), "cookie", shown.map(|cookie| visit.cookie_line(cookie)).collect()));
            }
            Store::Local | Store::Session => ("items", "item"),
            Store::Indexeddb if self.table.is_some() => needed("name", &self.name).map(|_| ("records", "record"))?,
            Store::Cache if self.name.is_some() => ("responses", "response"),
            Store::Indexeddb | Store::Cache => {
                let (script, noun) =
                    if store == Store::Cache { ("caches", "cache") } else { ("databases", "database") };
                let lines: Vec<String> = self.call(visit, script, store).await?;
                return Ok((lines.len(), noun, lines.iter().map(|line| one_line(line, 1000)).collect()));
            }
            Store::Workers | Store::All => {
                return Err(Error::bad_argument("service workers are not listed here", "use devtools_workers"));
            }
        };
        let Entries { total, entries } = self.call(visit, script, store).await?;
        let line = |(key, value): &(String, String)| match store {
            Store::Indexeddb => format!(
                "{} = {}",
                one_line(key, 200),
                defuse_json(&clip(&visit.veil.stored(key.trim_matches('"'), value), chars))
            ),
            Store::Cache => format!("{} {}", visit.addresses().short(key), quote(&visit.veil.text(value), chars)),
            _ => format!("{} = {}", quote(key, 200), quote(&visit.veil.stored(key, value), chars)),
        };
        Ok((total, noun, entries.iter().map(line).collect()))
    }

    async fn set(&self, visit: &Visit, url: &Url) -> Result<String> {
        let (store, value) = (*needed("store", &self.store)?, self.value()?);
        match store {
            Store::Cookies => {
                let cookie = NewCookie {
                    name: needed("key", &self.key)?,
                    value: &value,
                    domain: self.domain.as_deref(),
                    path: self.path.as_deref().unwrap_or("/"),
                    is_secure: self.secure,
                    is_http_only: self.http_only,
                    same_site: self.same_site,
                    max_age: self.max_age.map(|seconds| within("max_age", seconds, 1.0..=34_560_000.0)).transpose()?,
                };
                visit.set_cookie(url, cookie).await
            }
            Store::Local | Store::Session => {
                let key = quote(needed("key", &self.key)?, 100);
                self.call::<Value>(visit, "setItem", store).await.map(|_| format!("set {key} in {store} storage"))
            }
            Store::Indexeddb => {
                needed("name and table", &self.name.as_ref().and(self.table.as_ref()))?;
                Ok(format!("put the record {}", one_line(&self.call::<String>(visit, "putRecord", store).await?, 200)))
            }
            _ => Err(unfit(store, "value")),
        }
    }

    async fn delete(&self, visit: &Visit, url: &Url) -> Result<String> {
        let (store, key) = (*needed("store", &self.store)?, needed("key", &self.key)?);
        let script = match store {
            Store::Cookies => {
                return match visit.delete_cookies(url, Some(key)).await? {
                    0 => {
                        Err(Error::new(Code::NotFound, format!("there is no cookie {}", quote(key, 100)), "list them"))
                    }
                    count => Ok(format!("deleted {}", counted(count, "cookie"))),
                };
            }
            Store::Local | Store::Session => "deleteItem",
            Store::Indexeddb => {
                needed("name and table", &self.name.as_ref().and(self.table.as_ref())).map(|_| "deleteRecord")?
            }
            Store::Cache => needed("name", &self.name).map(|_| "deleteResponse")?,
            _ => return Err(unfit(store, "key")),
        };
        self.call::<Value>(visit, script, store).await.map(|_| format!("deleted {}", quote(key, 100)))
    }

    async fn clear(&self, visit: &Visit, url: &Url) -> Result<String> {
        if let (Some(Store::Indexeddb), Some(_), Some(table), None) = (self.store, &self.name, &self.table, &self.key) {
            return self
                .call::<Value>(visit, "clearTable", Store::Indexeddb)
                .await
                .map(|_| format!("cleared {}", quote(table, 100)));
        }
        // A slip must not clear more than was meant.
        if self.key.is_some() || self.name.is_some() || self.table.is_some() {
            return Err(Error::bad_argument(
                "clear takes whole stores, or a database's table",
                "use delete for a key, and drop for a name",
            ));
        }
        let mut stores: Vec<_> = self.stores.iter().copied().chain(self.store).collect();
        needed("store", &stores.first())?;
        if stores.contains(&Store::All) {
            stores = STORES.into_iter().chain([Store::Workers]).collect();
        }
        let mut done = Vec::new();
        for store in stores {
            let clearing = async {
                let script = match store {
                    Store::Cookies => return visit.delete_cookies(url, None).await.map(drop),
                    // This also closes the connections that would keep a script from it.
                    Store::Indexeddb if visit.is_cdp() && self.frame.is_none() => {
                        let wanted =
                            json!({ "origin": url.origin().ascii_serialization(), "storageTypes": "indexeddb" });
                        return visit.ask("Storage.clearDataForOrigin", wanted).await.map(drop);
                    }
                    Store::Indexeddb => "dropDatabases",
                    Store::Cache => "dropCaches",
                    Store::Workers => "dropWorkers",
                    _ => "clearItems",
                };
                self.call::<Value>(visit, script, store).await.map(drop)
            };
            clearing.await.map_err(|error| {
                if done.is_empty() { error } else { error.noting(format!("cleared before that: {}", done.join(", "))) }
            })?;
            done.push(store.to_string());
        }
        Ok(format!("cleared {} of {}", done.join(", "), url.origin().ascii_serialization()))
    }
}
