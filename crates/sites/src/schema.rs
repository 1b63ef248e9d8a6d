//! A JSON Schema that came from outside.

use serde_json::Value;

pub struct Schema {
    json: Value,
    validator: jsonschema::Validator,
}

impl Schema {
    /// Fails with the reason. References to other documents are never fetched.
    pub fn new(json: Value) -> Result<Self, String> {
        let options = jsonschema::options().with_pattern_options(jsonschema::PatternOptions::regex());
        Ok(Self { validator: options.build(&json).map_err(|cause| cause.to_string())?, json })
    }

    pub fn as_json(&self) -> &Value {
        &self.json
    }

    /// Fails with the first misfit.
    pub fn check(&self, value: &Value) -> Result<(), String> {
        self.validator.validate(value).map_err(|misfit| match misfit.instance_path().as_str() {
            "" => misfit.to_string(),
            place => format!("{}: {misfit}", &place[1..]),
        })
    }
}
