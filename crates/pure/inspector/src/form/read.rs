//! From a JSON Schema to fields.

use serde_json::{Map, Value};

use super::{Control, Field};

/// Past these, a part of the schema gets a JSON box in place of fields.
const DEEPEST: usize = 6;
const MOST_FIELDS: usize = 300;
const MOST_CHOICES: usize = 500;
/// How many `$ref`s and branches are merged into one field.
const MOST_MERGES: usize = 64;

pub fn root(schema: &Value) -> Field {
    let mut reader = Reader { root: schema, fields_left: MOST_FIELDS, ancestors: Vec::new() };
    let mut field = reader.field(schema, true);
    if !matches!(field.control, Control::Object(_)) {
        field.control = Control::Object(Vec::new());
        field.type_name = "object".into();
    }
    field.default = field.default.filter(Value::is_object);
    field.nullable = false;
    field
}

struct Reader<'a> {
    root: &'a Value,
    fields_left: usize,
    /// The `properties` being read, by which a recursive schema is noticed.
    ancestors: Vec<&'a Value>,
}

/// The schemas that all apply to one value, nearest first.
struct Layers<'a> {
    schemas: Vec<&'a Value>,
    nullable: bool,
}

impl<'a> Layers<'a> {
    fn of(schema: &'a Value, root: &'a Value) -> Self {
        let mut layers = Self { schemas: vec![schema], nullable: false };
        let mut next = 0;
        while let Some(&schema) = layers.schemas.get(next) {
            let pointer = schema["$ref"].as_str().and_then(|target| target.strip_prefix('#'));
            layers.schemas.extend(pointer.and_then(|pointer| root.pointer(pointer)));
            layers.schemas.extend(items(&schema["allOf"]).take(MOST_MERGES));
            let (nulls, others): (Vec<_>, Vec<_>) =
                branches(schema).partition(|branch| branch["type"] == "null");
            if others.len() == 1 {
                layers.schemas.extend(others);
            }
            layers.nullable |=
                !nulls.is_empty() || items(&schema["type"]).any(|name| name == "null");
            layers.schemas.truncate(MOST_MERGES);
            next += 1;
        }
        layers
    }

    fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.schemas.iter().filter_map(move |schema| schema.get(keyword))
    }

    fn get(&self, keyword: &str) -> &'a Value {
        self.all(keyword).next().unwrap_or(&Value::Null)
    }

    fn type_name(&self) -> &'a str {
        let named = self.get("type");
        let names: Vec<&str> = items(named).chain([named]).filter_map(Value::as_str).collect();
        match names[..] {
            [name] | [name, "null"] | ["null", name] => name,
            [] if self.get("properties").is_object() => "object",
            _ => "JSON",
        }
    }

    fn choices(&self) -> Option<Vec<(String, Value)>> {
        let choice = |value: &Value, title: Option<&str>| {
            let label = title.or(value.as_str()).filter(|label| !label.is_empty());
            (label.map_or_else(|| value.to_string(), str::to_owned), value.clone())
        };
        let constant =
            |schema: &Value| Some(choice(schema.get("const")?, schema["title"].as_str()));
        let titled = self.schemas.iter().find_map(|schema| {
            let choices: Vec<_> = branches(schema).map(constant).collect::<Option<_>>()?;
            Some(choices).filter(|choices| !choices.is_empty())
        });
        let plain = items(self.get("enum")).chain(self.all("const").take(1));
        let choices = titled.unwrap_or_else(|| plain.map(|value| choice(value, None)).collect());
        (1..=MOST_CHOICES).contains(&choices.len()).then_some(choices)
    }
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn branches(schema: &Value) -> impl Iterator<Item = &Value> {
    items(&schema["anyOf"]).chain(items(&schema["oneOf"]))
}

impl<'a> Reader<'a> {
    fn field(&mut self, schema: &'a Value, required: bool) -> Field {
        let layers = Layers::of(schema, self.root);
        let default = layers.all("default").find(|value| !value.is_null()).cloned();
        let type_name = layers.type_name();
        let control = match (layers.choices(), type_name) {
            (Some(choices), _) => Control::Choice(choices),
            (_, "string") => Control::Text,
            (_, "number" | "integer") => Control::Number { integer: type_name == "integer" },
            (_, "boolean") if required || default.is_some() => Control::Switch,
            (_, "boolean") => {
                Control::Choice([true, false].map(|value| (value.to_string(), value.into())).into())
            }
            (_, "object") => self.nested(layers.get("properties"), |reader| reader.object(&layers)),
            (_, "array") if layers.get("prefixItems").is_null() => {
                let item = layers.get("items");
                self.nested(item, |reader| Control::List(Box::new(reader.field(item, true))))
            }
            _ => Control::Json,
        };
        let [least, most] = match type_name {
            "string" => ["minLength", "maxLength"],
            "array" => ["minItems", "maxItems"],
            _ => ["minimum", "maximum"],
        };
        let about = layers.all("description").chain(layers.all("title")).find_map(Value::as_str);
        Field {
            type_name: match &control {
                Control::List(item) => format!("{}[]", item.type_name),
                Control::Choice(_) if type_name == "JSON" => "choice".into(),
                Control::Text => layers.get("format").as_str().unwrap_or(type_name).into(),
                _ => type_name.into(),
            },
            control,
            description: about.unwrap_or_default().into(),
            required,
            nullable: layers.nullable,
            default,
            bounds: (layers.get(least).as_f64(), layers.get(most).as_f64()),
        }
    }

    fn nested(&mut self, inside: &'a Value, read: impl FnOnce(&mut Self) -> Control) -> Control {
        let recurs = self.ancestors.iter().any(|ancestor| std::ptr::eq(*ancestor, inside));
        if recurs || self.ancestors.len() >= DEEPEST || !inside.is_object() {
            return Control::Json;
        }
        self.ancestors.push(inside);
        let control = read(self);
        self.ancestors.pop();
        control
    }

    fn object(&mut self, layers: &Layers<'a>) -> Control {
        let properties = || layers.all("properties").filter_map(Value::as_object);
        let count: usize = properties().map(Map::len).sum();
        if count == 0 || count > self.fields_left {
            return Control::Json;
        }
        self.fields_left -= count;
        let mut members: Vec<(String, Field)> = Vec::new();
        for (name, schema) in properties().flatten() {
            if members.iter().all(|(known, _)| known != name) {
                let required = layers.all("required").flat_map(items).any(|item| item == name);
                members.push((name.clone(), self.field(schema, required)));
            }
        }
        Control::Object(members)
    }
}
