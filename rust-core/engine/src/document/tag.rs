//! The byte that gives an element's type, as constants that a pattern can match.

use bson::spec::ElementType;

pub const DOUBLE: u8 = ElementType::Double as u8;
pub const STRING: u8 = ElementType::String as u8;
pub const DOCUMENT: u8 = ElementType::EmbeddedDocument as u8;
pub const ARRAY: u8 = ElementType::Array as u8;
pub const BINARY: u8 = ElementType::Binary as u8;
pub const UNDEFINED: u8 = ElementType::Undefined as u8;
pub const OBJECT_ID: u8 = ElementType::ObjectId as u8;
pub const BOOLEAN: u8 = ElementType::Boolean as u8;
pub const DATE: u8 = ElementType::DateTime as u8;
pub const NULL: u8 = ElementType::Null as u8;
pub const REGEX: u8 = ElementType::RegularExpression as u8;
pub const POINTER: u8 = ElementType::DbPointer as u8;
pub const CODE: u8 = ElementType::JavaScriptCode as u8;
pub const SYMBOL: u8 = ElementType::Symbol as u8;
pub const SCOPED_CODE: u8 = ElementType::JavaScriptCodeWithScope as u8;
pub const INT: u8 = ElementType::Int32 as u8;
pub const TIMESTAMP: u8 = ElementType::Timestamp as u8;
pub const LONG: u8 = ElementType::Int64 as u8;
pub const DECIMAL: u8 = ElementType::Decimal128 as u8;
pub const MAX_KEY: u8 = ElementType::MaxKey as u8;
pub const MIN_KEY: u8 = ElementType::MinKey as u8;
