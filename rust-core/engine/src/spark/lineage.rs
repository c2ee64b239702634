//! Column lineage: which BSON type the strings of a written column had when they were read.
//!
//! Spark drops a column's metadata in `first` or `coalesce`, and gives a union that of its left side. So a
//! write follows each column back through the analyzed plan, which Java's `PlanJson` lists bottom-up.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value as Json;

use super::types::{MIXED, TYPE_KEY, fields_of, innermost, parse_json};
use crate::base::error::refuse;
use crate::document::json;
use crate::{Error, Result};

/// Catalyst's expressions whose values all come from their first argument.
const MOVE_FIRST: &str = "\
    AggregateExpression AnyValue ArrayCompact ArrayDistinct ArrayExcept ArrayFilter ArrayIntersect \
    ArrayMax ArrayMin ArrayRemove ArrayRepeat ArraySort AssertNotNull CollectList CollectSet \
    CommonExpressionDef ElementAt Explode First Flatten GeneratorOuter GetArrayItem GetMapValue \
    Inline KnownNotContainsNull KnownNotNull Last MapFilter MapValues Max MaxBy Min MinBy Mode \
    NthValue NullIf Nvl Nvl2 PipeExpression PosExplode Shuffle Slice SortArray TryElementAt \
    TypedNullLiteral WindowExpression";

/// Those whose values come from any argument.
const MOVE_ANY: &str = "\
    ArrayAppend ArrayInsert ArrayPrepend ArrayUnion CaseWhen Coalesce CommonExpressionRef \
    CreateArray Greatest If Lag Lead Least MapConcat NullIfResult With";

/// Those that do the same for arrays and structs, but make a new string from a string.
const MOVE_NESTED: &str = "Cast Concat Reverse UpCast";

/// An operator of the plan. Columns are known by their ids.
#[derive(Deserialize)]
struct Operator {
    node: String,
    output: Vec<i64>,
    /// The columns of each side of a union, or of the query that a `WITH` name stands for.
    sides: Vec<Vec<i64>>,
    /// A leaf's `StructType`, as JSON.
    schema: Option<String>,
    /// All its expressions, in postfix order.
    terms: Vec<Term>,
}

#[derive(Deserialize)]
struct Term {
    node: String,
    type_name: String,
    arguments: usize,
    id: Option<i64>,
    metadata: Option<String>,
    ordinal: Option<usize>,
    literal: Option<String>,
}

/// Where the strings of a column come from. An array or a map counts as its values.
#[derive(Clone, Default)]
struct Origins {
    /// The values of [`TYPE_KEY`] in the columns that they come from.
    hints: BTreeSet<String>,
    /// Some have no such column. For a struct, that holds for each of its fields.
    has_plain: bool,
    /// The types that some literal among them would be taken for.
    mistakable: BTreeSet<&'static str>,
    fields: Vec<Origins>,
}

impl Origins {
    fn plain(has_plain: bool) -> Self {
        Self { has_plain, ..Self::default() }
    }

    fn of_field(field: &mut Json) -> Self {
        let hints: BTreeSet<_> =
            field["metadata"][TYPE_KEY].as_str().map(String::from).into_iter().collect();
        let inner = innermost(&mut field["type"]);
        let has_plain = hints.is_empty() && *inner == "string";
        Self {
            hints,
            has_plain,
            fields: fields_of(inner).iter_mut().map(Self::of_field).collect(),
            ..Self::default()
        }
    }

    fn field(&self, ordinal: usize) -> Self {
        self.fields.get(ordinal).cloned().unwrap_or_default().merge(Self::plain(self.has_plain))
    }

    fn merge(mut self, other: Self) -> Self {
        self.hints.extend(other.hints);
        self.mistakable.extend(other.mistakable);
        self.has_plain |= other.has_plain;
        self.fields.resize(self.fields.len().max(other.fields.len()), Self::default());
        for (own, other) in self.fields.iter_mut().zip(other.fields) {
            *own = std::mem::take(own).merge(other);
        }
        self
    }

    fn of_any(all: impl IntoIterator<Item = Self>) -> Self {
        all.into_iter().fold(Self::default(), Self::merge)
    }

    /// Sets the hint of each field of this struct type.
    fn apply(&self, struct_type: &mut Json) -> Result<()> {
        for (ordinal, field) in fields_of(struct_type).iter_mut().enumerate() {
            let origins = self.field(ordinal);
            let place = format!("column {}", field["name"].as_str().unwrap_or_default());
            let is_plain = |hint: &&str| [MIXED, "string"].contains(hint);
            let (plain, mut types): (Vec<_>, Vec<_>) =
                origins.hints.iter().map(String::as_str).partition(is_plain);
            let hint = types.first().or(plain.first()).copied();
            let has_literal = types.iter().any(|name| origins.mistakable.contains(name));
            types.extend(
                (origins.has_plain || has_literal || !plain.is_empty()).then_some("string"),
            );
            if types.len() > 1 {
                return refuse(format!(
                    "{place} has values of the types {}, which Spark holds as the same strings; write each \
                     part by itself, or give the columns that it is made of one {TYPE_KEY} in their metadata",
                    types.join(" and ")
                ));
            } else if let Some(hint) = hint {
                field["metadata"][TYPE_KEY] = hint.into();
            }
            origins.apply(innermost(&mut field["type"])).map_err(|why| why.at(place))?;
        }
        Ok(())
    }
}

/// The types of the columns that would not store this text as a string.
fn mistakable_for(text: &str) -> BTreeSet<&'static str> {
    let readings = [
        ("objectid", bson::oid::ObjectId::parse_str(text).is_ok()),
        ("uuid", bson::Uuid::parse_str(text).is_ok()),
        ("json", json::held(text).is_ok()),
    ];
    readings.into_iter().filter(|&(_, parses)| parses).map(|(name, _)| name).collect()
}

#[derive(Default)]
struct Lineage {
    columns: HashMap<i64, Origins>,
}

impl Lineage {
    fn column(&self, id: i64) -> Origins {
        self.columns.get(&id).cloned().unwrap_or_else(|| Origins::plain(true))
    }

    /// `below` is its last argument.
    fn term(&mut self, term: &Term, arguments: Vec<Origins>, below: &Term) -> Result<Origins> {
        let is_among = |names: &str| names.split(' ').any(|name| name == term.node);
        let is_nested = ["array", "map", "struct"].contains(&&term.type_name[..]);
        let holds_strings = is_nested || term.type_name.starts_with("string");
        let mut arguments = arguments.into_iter();
        Ok(match (&term.node[..], term.id, term.ordinal) {
            ("Alias", Some(id), _) => {
                let mut origins = Origins::of_any(arguments);
                let metadata = parse_json(term.metadata.as_deref().unwrap_or("{}"))?;
                let may_inherit =
                    ["AttributeReference", "GetStructField", "Alias"].contains(&&below.node[..]);
                if let Some(hint) = metadata[TYPE_KEY].as_str()
                    && !(may_inherit && origins.hints.contains(hint))
                {
                    origins.hints = [hint.into()].into();
                    (origins.has_plain, origins.mistakable) = Default::default();
                }
                self.columns.insert(id, origins.clone());
                origins
            }
            (_, Some(id), _) => {
                let origins = self.column(id);
                Origins { has_plain: origins.has_plain && holds_strings, ..origins }
            }
            (_, _, Some(ordinal)) => Origins::of_any(arguments).field(ordinal),
            ("Literal", ..) => match &term.literal {
                Some(text) if holds_strings && !is_nested => {
                    Origins { mistakable: mistakable_for(text), ..Origins::default() }
                }
                value => Origins::plain(is_nested && value.is_some()),
            },
            ("CreateNamedStruct", ..) => {
                Origins { fields: arguments.skip(1).step_by(2).collect(), ..Origins::default() }
            }
            ("CreateMap", ..) => Origins::of_any(arguments.skip(1).step_by(2)),
            // A null of no type becomes a string so.
            ("Cast", ..) if below.type_name == "void" => Origins::of_any(arguments),
            // The optimizer removes a cast from string to string, which would bring the metadata back.
            ("Cast", ..) if below.type_name == term.type_name && term.type_name == "string" => {
                let hints = arguments.flat_map(|it| it.hints).map(|_| "string".into()).collect();
                Origins { hints, ..Origins::plain(true) }
            }
            _ if is_among(MOVE_FIRST) => arguments.next().unwrap_or_default(),
            _ if is_among(MOVE_ANY) || (is_nested && is_among(MOVE_NESTED)) => {
                Origins::of_any(arguments)
            }
            _ => Origins::plain(holds_strings),
        })
    }

    fn follow(&mut self, operator: &Operator) -> Result<()> {
        let mut stack = Vec::new();
        for (place, term) in operator.terms.iter().enumerate() {
            let arguments = stack.split_off(stack.len().saturating_sub(term.arguments));
            stack.push(self.term(term, arguments, &operator.terms[place.saturating_sub(1)])?);
        }
        let Operator { node, output, sides, schema, terms } = operator;
        let width = output.len();
        let made: Vec<Origins> = match (&node[..], schema) {
            _ if !sides.is_empty() => {
                let at = |at| sides.iter().filter_map(move |side: &Vec<_>| side.get(at));
                (0..width).map(|it| Origins::of_any(at(it).map(|&id| self.column(id)))).collect()
            }
            // A recursion's own rows add nothing to what its union has from elsewhere.
            ("UnionLoopRef", _) => vec![Origins::default(); width],
            (_, Some(schema)) => {
                fields_of(&mut parse_json(schema)?).iter_mut().map(Origins::of_field).collect()
            }
            // Its expressions are rows of values, and then its own columns.
            ("Expand", _) => {
                let values = &stack[..stack.len().saturating_sub(width)];
                (0..width)
                    .map(|at| Origins::of_any(values.iter().skip(at).step_by(width).cloned()))
                    .collect()
            }
            // Its expressions are the generator, and then the columns that it makes.
            ("Generate", _) if let [generator, made @ ..] = &stack[..] => {
                match terms.iter().any(|term| term.node == "Inline") {
                    true => (0..made.len()).map(|at| generator.field(at)).collect(),
                    false => vec![generator.clone()],
                }
            }
            _ => Vec::new(),
        };
        self.columns.extend(output.iter().rev().copied().zip(made.into_iter().rev()));
        Ok(())
    }
}

/// Gives each column of a write's schema the hint of the columns that its values come from.
pub fn trace_types(schema: &mut Json, plan: &str) -> Result<()> {
    let operators: Vec<Operator> = serde_json::from_str(plan)
        .map_err(|why| Error::Io(format!("Spark's plan is not usable: {why}")))?;
    let mut lineage = Lineage::default();
    operators.iter().try_for_each(|operator| lineage.follow(operator))?;
    let written = operators.last().into_iter().flat_map(|root| &root.output);
    Origins { fields: written.map(|&id| lineage.column(id)).collect(), ..Origins::default() }
        .apply(schema)
}
