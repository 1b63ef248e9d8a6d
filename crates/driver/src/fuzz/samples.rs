//! What each kind of browser may say. A `$` stands for the name of a session, frame, document or request.

use crate::Kind;

pub struct Samples {
    /// These make a tab with a document.
    pub opening: &'static [&'static str],
    pub events: &'static [&'static str],
    pub results: &'static [&'static str],
}

pub fn of(kind: Kind) -> Samples {
    match kind {
        Kind::Chromium | Kind::Attached | Kind::Extension => CDP,
        Kind::Firefox | Kind::Grid => BIDI,
        Kind::FirefoxExtension => FIREFOX_EXTENSION,
    }
}

const CDP: Samples = Samples {
    opening: &[
        r#"{"method":"Target.attachedToTarget","sessionId":"","params":{"sessionId":"$","waitingForDebugger":true,"targetInfo":{"type":"page","targetId":"$","openerId":"$"}}}"#,
        r#"{"method":"Runtime.executionContextCreated","sessionId":"$","params":{"context":{"id":1,"uniqueId":"m$","auxData":{"frameId":"$","isDefault":true}}}}"#,
        r#"{"method":"Runtime.executionContextCreated","sessionId":"$","params":{"context":{"id":2,"uniqueId":"$","name":"tabwire page script","auxData":{"frameId":"$"}}}}"#,
    ],
    events: &[
        r#"{"method":"Target.attachedToTarget","sessionId":"$","params":{"sessionId":"$","waitingForDebugger":false,"targetInfo":{"type":"iframe"}}}"#,
        r#"{"method":"Target.attachedToTarget","sessionId":"$","params":{"sessionId":"$","waitingForDebugger":true,"targetInfo":{"type":"worker"}}}"#,
        r#"{"method":"Target.detachedFromTarget","sessionId":"$","params":{"sessionId":"$"}}"#,
        r#"{"method":"Inspector.targetCrashed","sessionId":"$","params":{}}"#,
        r#"{"method":"Input.dragIntercepted","sessionId":"$","params":{"data":{}}}"#,
        r#"{"method":"Page.frameAttached","sessionId":"$","params":{"frameId":"$","parentFrameId":"$"}}"#,
        r#"{"method":"Page.frameDetached","sessionId":"$","params":{"frameId":"$","reason":"remove"}}"#,
        r#"{"method":"Page.frameNavigated","sessionId":"$","params":{"type":"BackForwardCacheRestore","frame":{"id":"$","url":"http://a/"}}}"#,
        r#"{"method":"Page.frameStoppedLoading","sessionId":"$","params":{"frameId":"$"}}"#,
        r#"{"method":"Page.fileChooserOpened","sessionId":"$","params":{"frameId":"$","backendNodeId":1}}"#,
        r#"{"method":"Page.javascriptDialogOpening","sessionId":"$","params":{"type":"alert","message":"a"}}"#,
        r#"{"method":"Runtime.executionContextDestroyed","sessionId":"$","params":{"executionContextUniqueId":"$"}}"#,
        r#"{"method":"Runtime.executionContextsCleared","sessionId":"$","params":{}}"#,
        r#"{"method":"Runtime.consoleAPICalled","sessionId":"$","params":{"executionContextId":1,"args":[{"type":"string","value":"a"}]}}"#,
        r#"{"method":"Runtime.exceptionThrown","sessionId":"$","params":{"exceptionDetails":{"text":"a"}}}"#,
        r#"{"method":"Network.requestWillBeSent","sessionId":"$","params":{"type":"Fetch","request":{"url":"http://a/","headers":{"a":"b"}}}}"#,
        r#"{"method":"Fetch.requestPaused","sessionId":"","params":{"frameId":"$","request":{"url":"http://a/"}}}"#,
        r#"{"method":"Browser.downloadWillBegin","sessionId":"$","params":{"guid":"$","frameId":"$"}}"#,
        r#"{"method":"Browser.downloadProgress","sessionId":"$","params":{"guid":"$","state":"completed"}}"#,
        r#"{"method":"Tabwire.detached","sessionId":"$","params":{}}"#,
        r#"{"method":"Tabwire.popup","sessionId":"$","params":{"tab":1}}"#,
        r#"{"method":"Tabwire.reach","sessionId":"$","params":{"tabs":[],"others":1}}"#,
    ],
    results: &[
        r#"{"result":{"type":"object","objectId":"1","value":"a"},"object":{},"node":{"backendNodeId":1},"backendNodeId":1,"listeners":[]}"#,
        r#"{"targetId":"1","viewport":[1,1],"frameTree":{"frame":{"id":"$"},"childFrames":[{"frame":{"id":"$","parentId":"$"}}]}}"#,
        r#"{"currentIndex":0,"entries":[{},{"id":1}],"cookies":[{"name":"a","value":"b"}],"result":[{"value":{"objectId":"1"}}]}"#,
    ],
};

const BIDI: Samples = Samples {
    opening: &[
        r#"{"method":"browsingContext.contextCreated","params":{"context":"$","originalOpener":"$"}}"#,
        r#"{"method":"script.realmCreated","params":{"realm":"$","context":"$","sandbox":"tabwire","origin":"http://a"}}"#,
        r#"{"method":"script.message","params":{"channel":"tabwire","source":{"realm":"$"},"data":{"value":"$"}}}"#,
    ],
    events: &[
        r#"{"method":"browsingContext.contextCreated","params":{"context":"$","parent":"$"}}"#,
        r#"{"method":"browsingContext.contextDestroyed","params":{"context":"$"}}"#,
        r#"{"method":"script.realmDestroyed","params":{"realm":"$"}}"#,
        r#"{"method":"script.message","params":{"channel":"dialogs","source":{"context":"$"},"data":{"value":true}}}"#,
        r#"{"method":"browsingContext.navigationStarted","params":{"context":"$","navigation":"$","url":"http://a/"}}"#,
        r#"{"method":"browsingContext.navigationCommitted","params":{"context":"$","navigation":"$","url":"http://a/"}}"#,
        r#"{"method":"browsingContext.navigationFailed","params":{"context":"$","navigation":"$","url":"http://a/"}}"#,
        r#"{"method":"browsingContext.fragmentNavigated","params":{"context":"$","navigation":"$","url":"http://a/"}}"#,
        r#"{"method":"browsingContext.downloadWillBegin","params":{"context":"$","navigation":"$","url":"http://a/"}}"#,
        r#"{"method":"browsingContext.downloadEnd","params":{"context":"$","navigation":"$","url":"http://a/"}}"#,
        r#"{"method":"network.beforeRequestSent","params":{"context":"$","navigation":"$","isBlocked":true,"request":{"request":"$","url":"http://a/","headers":[{"name":"a","value":{"type":"base64","value":"YQ=="}}]}}}"#,
        r#"{"method":"network.responseStarted","params":{"context":"$","navigation":"$","isBlocked":true,"request":{"request":"$"}}}"#,
        r#"{"method":"network.fetchError","params":{"context":"$","navigation":"$","isBlocked":true,"request":{"request":"$"}}}"#,
        r#"{"method":"log.entryAdded","params":{"source":{"context":"$"},"type":"javascript","level":"error","text":"Error: a"}}"#,
        r#"{"method":"input.fileDialogOpened","params":{"context":"$","element":{"sharedId":"1"}}}"#,
    ],
    results: &[
        r#"{"exceptionDetails":{"text":"0"}}"#,
        r#"{"result":{"type":"object","value":[["items",{"value":[["0",{"type":"bigint","value":"1"}]]}]]}}"#,
        r#"{"result":{"type":"array","handle":"1","value":[{"value":{"shadowRoot":{"value":{"mode":"closed"}}}}]},"nodes":[{"sharedId":"1"}]}"#,
        r#"{"cookies":[{"name":"a","value":{"type":"string","value":"b"},"domain":"a","path":"/","httpOnly":true,"secure":false,"sameSite":"lax"}]}"#,
    ],
};

const FIREFOX_EXTENSION: Samples = Samples {
    opening: &[
        r#"{"method":"Tabwire.event","sessionId":"1","params":{"kind":"woke"}}"#,
        r#"{"method":"Tabwire.event","sessionId":"1","params":{"kind":"documentReady","frame":"$","document":"$"}}"#,
    ],
    events: &[
        r#"{"method":"Tabwire.event","sessionId":"1","params":{"kind":"documentGone","document":"$"}}"#,
        r#"{"method":"Tabwire.event","sessionId":"1","params":{"kind":"navigated","frame":"$","url":"http://a/","failed":false}}"#,
        r#"{"method":"Tabwire.event","sessionId":"1","params":{"kind":"requestStarted","type":"xmlhttprequest","url":"http://a/","headers":[["a","b"]]}}"#,
        r#"{"method":"Tabwire.event","sessionId":"1","params":{"kind":"dialogOpened","type":"alert","message":"a"}}"#,
        r#"{"method":"Tabwire.event","sessionId":"1","params":{"kind":"chooserOpened","document":"$","id":1}}"#,
        r#"{"method":"Tabwire.downloadEnded","sessionId":"$","params":{"guid":"$","filePath":"a"}}"#,
        r#"{"method":"Tabwire.detached","sessionId":"$","params":{}}"#,
        r#"{"method":"Tabwire.popup","sessionId":"$","params":{"tab":1}}"#,
    ],
    results: &[
        r#"{"value":"a","outcome":"[1]"}"#,
        r#"{"value":[["a","b"]],"invalid":"a"}"#,
        r#"{"value":true,"url":"http://a/","failure":"a"}"#,
    ],
};
