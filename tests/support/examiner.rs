//! A chat model that writes, answers and judges eval cases. It answers well only with a skill that says `make upload`.

use serde_json::{Value, json};

use super::model_service::{Reply, Request};

pub fn is_writing(request: &Request) -> bool {
    request.system().starts_with("You write test cases")
}

pub fn is_grading(request: &Request) -> bool {
    request.system().starts_with("You grade")
}

pub fn is_answering(request: &Request) -> bool {
    request.body.get("response_format").is_none()
}

pub fn examiner(request: &Request) -> Reply {
    if is_answering(request) {
        let knows = request.system().contains("make upload");
        return Reply::content(if knows {
            "# Plan\nRun make upload. <script>alert(1)</script>"
        } else {
            "# Plan\nCopy the files."
        });
    }
    let material: Value = serde_json::from_str(request.user().lines().next().unwrap()).unwrap();
    let each = |list: &str, reply: &dyn Fn(usize, &Value) -> Value| -> Vec<Value> {
        material[list].as_array().unwrap().iter().enumerate().map(|(index, item)| reply(index, item)).collect()
    };
    let opens = |words: &str| request.system().starts_with(words);
    Reply::content(if is_writing(request) {
        json!({"cases": each("orders", &|index, order| case(order, &format!("{}.{index}", request.index)))})
    } else if opens("You review test cases") {
        let is_weak = |case: &Value| case["failure_modes"].as_array().is_some_and(|modes| modes.len() == 2);
        json!({"reviews": each("cases", &|_, case| json!({"reason": "It is too easy.", "weak": is_weak(case)}))})
    } else if is_grading(request) {
        let met = material["output"].as_str().unwrap().contains("upload");
        json!({"requirements": each("requirements", &|_, _| json!({"reason": "It says so.", "met": met})), "level": "good"})
    } else if opens("You judge a note") {
        let score = json!({"quote": "# Plan", "score": 8});
        json!({"structure": score, "density": score, "links": score, "actionability": score, "fidelity": score})
    } else if opens("You list what a skill says") {
        let claims =
            ["builds", "uploads", "checks", "rolls back"].map(|claim| json!({"quote": "make upload", "claim": claim}));
        json!({"claims": claims, "produces_documents": true})
    } else {
        let tested =
            |claim: &Value| if claim == "rolls back" { json!([]) } else { json!([material["cases"][0]["id"]]) };
        json!({"claims": each("claims", &|_, claim| json!({"case_ids": tested(claim)}))})
    })
}

fn case(order: &Value, number: &str) -> Value {
    let request = order["real_task"]["user_turns"][0].as_str().unwrap_or("Ship the site.");
    json!({
        "system_prompt": "You are a release engineer.",
        "prompt": format!("{request} ({number}) {}", order["weakness_to_avoid"].as_str().unwrap_or_default()),
        "requirements": ["It has a plan.", "It uploads.", "It is short."],
        "criteria": {"excellent": "All.", "good": "Most.", "fair": "Some.", "poor": "None."},
        "reference_answer": "Run make upload.",
        "assertions": [{"kind": "contains", "text": "Make Upload"}],
    })
}
