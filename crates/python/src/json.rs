//! Plain Python values as serde's, and back.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::{Failure, Result};

/// Deeper values would be cycles, which must not overflow the stack.
const DEEPEST: usize = 32;

/// `None`, a number, a string, or lists and dicts of those. NumPy's values count as their `tolist()`.
pub struct Json(pub Value);

impl Json {
    pub fn of(value: &impl Serialize) -> Result<Self> {
        Ok(Self(serde_json::to_value(value)?))
    }

    /// The entries of a dict that are not `None`.
    pub fn keywords(self) -> impl Iterator<Item = (String, Value)> {
        let entries = if let Value::Object(entries) = self.0 { entries } else { Map::new() };
        entries.into_iter().filter(|(_, value)| !value.is_null())
    }

    /// `base`, with the fields that these keywords name.
    pub fn over<T: Serialize + DeserializeOwned>(self, base: T) -> Result<T> {
        self.keywords().try_fold(base, |base, (keyword, value)| {
            let mut fields = serde_json::to_value(base)?;
            let refusal = refusal(&keyword, &value);
            fields[&keyword] = value;
            serde_json::from_value(fields).map_err(refusal)
        })
    }
}

/// Reads the value of a keyword.
pub fn read<T: DeserializeOwned>(keyword: &str, value: &Value) -> Result<T> {
    T::deserialize(value).map_err(refusal(keyword, value))
}

fn refusal(keyword: &str, value: &Value) -> impl FnOnce(serde_json::Error) -> Failure + use<> {
    let given = format!("{keyword}={:.60}", value.to_string());
    move |error| {
        let words = [
            ("usize", "a whole number from 0"),
            ("u64", "a whole number from 0"),
            ("f64", "a number"),
            ("variant", "choice"),
        ];
        let reason =
            words.iter().fold(error.to_string(), |reason, (rust, plain)| reason.replace(rust, plain));
        Failure::Value(format!("{given} is not allowed: {reason}"))
    }
}

impl FromPyObject<'_, '_> for Json {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        from_python(&object, "a setting", 0).map(Self)
    }
}

fn from_python(object: &Bound<PyAny>, keyword: &str, depth: usize) -> PyResult<Value> {
    let refuse = |reason| PyValueError::new_err(format!("{keyword} {reason}"));
    Ok(if depth > DEEPEST {
        return Err(refuse("is nested too deeply"));
    } else if object.is_none() {
        Value::Null
    } else if let Ok(flag) = object.cast::<PyBool>() {
        flag.is_true().into()
    } else if object.is_instance_of::<PyInt>() {
        let whole =
            object.extract::<u64>().map(Value::from).or_else(|_| object.extract::<i64>().map(Value::from));
        whole.map_err(|_| refuse("is too large"))?
    } else if let Ok(number) = object.cast::<PyFloat>() {
        if number.value().is_nan() {
            return Err(refuse("must not be NaN"));
        }
        // JSON has no infinity.
        number.value().clamp(f64::MIN, f64::MAX).into()
    } else if object.is_instance_of::<PyString>() {
        object.extract::<String>()?.into()
    } else if let Ok(entries) = object.cast::<PyDict>() {
        let entry = |(key, value): (Bound<PyAny>, _)| {
            let key = key.str()?.to_string();
            from_python(&value, if depth == 0 { &key } else { keyword }, depth + 1).map(|value| (key, value))
        };
        Value::Object(entries.iter().map(entry).collect::<PyResult<_>>()?)
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        object.try_iter()?.map(|item| from_python(&item?, keyword, depth + 1)).collect::<PyResult<_>>()?
    } else if object.hasattr("tolist")? {
        from_python(&object.call_method0("tolist")?, keyword, depth + 1)?
    } else {
        return Err(PyTypeError::new_err(format!("{keyword} cannot be a {}", object.get_type().name()?)));
    })
}

impl<'py> IntoPyObject<'py> for Json {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        match self.0 {
            Value::Null => Ok(py.None().into_bound(py)),
            Value::Bool(flag) => flag.into_bound_py_any(py),
            Value::Number(number) => match number.as_i128() {
                Some(whole) => whole.into_bound_py_any(py),
                None => number.as_f64().into_bound_py_any(py),
            },
            Value::String(text) => text.into_bound_py_any(py),
            Value::Array(items) => PyList::new(py, items.into_iter().map(Json)).map(Bound::into_any),
            Value::Object(entries) => {
                let dict = PyDict::new(py);
                entries.into_iter().try_for_each(|(key, value)| dict.set_item(key, Json(value)))?;
                Ok(dict.into_any())
            }
        }
    }
}
